package orcreader_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"orcfan/internal/orc/meta"
	"orcfan/internal/orc/rle"
	"orcfan/orcreader"
	"orcfan/schema"
)

// foreign is an uncompressed file of one flat column, as other writers might lay it out.
type foreign struct {
	typeName        string
	rows            uint64
	data, secondary []byte
	zone            string
	writer          meta.Opt[uint64]
	calendar        meta.Calendar
	change          func(*meta.PostScript, *meta.Footer)
}

func (f foreign) bytes(t *testing.T) []byte {
	s, err := schema.Parse("v " + f.typeName)
	must(t, err)
	stripeFooter := meta.StripeFooter{Columns: make([]meta.Encoding, 2), Timezone: f.zone, Streams: []meta.Stream{
		{Kind: meta.Secondary, Column: 1, Length: uint64(len(f.secondary))}, {Kind: meta.Data, Column: 1, Length: uint64(len(f.data))},
	}}
	file := append(append([]byte(meta.Magic), f.secondary...), f.data...)
	stripe := meta.Stripe{Offset: 3, DataLength: uint64(len(file) - 3), FooterLength: uint64(len(stripeFooter.Append(nil))), Rows: f.rows}
	footer := meta.Footer{Stripes: []meta.Stripe{stripe}, Schema: s, Rows: f.rows, Writer: f.writer, Calendar: f.calendar}
	postScript := meta.PostScript{Version: [2]uint64{0, 11}}
	if f.change != nil {
		f.change(&postScript, &footer)
	}
	postScript.FooterLength += uint64(len(footer.Append(nil)))
	return append(postScript.Append(footer.Append(stripeFooter.Append(file))), byte(len(postScript.Append(nil))))
}

func varints(values ...int64) (b []byte) {
	for _, v := range values {
		b = binary.AppendVarint(b, v)
	}
	return b
}

// signed returns one run of literals in version 1 of the integer encoding.
func signed(values ...int64) []byte { return append([]byte{byte(-len(values))}, varints(values...)...) }

func unsigned(value int64) []byte { return signed(rle.Unzigzag(uint64(value))) }

func unix(text string) int64 {
	t, err := time.Parse(time.DateTime, text)
	if err != nil {
		panic(err)
	}
	return t.Unix()
}

func TestValuesOfOtherWriters(t *testing.T) {
	const day = 24 * 60 * 60
	cpp := meta.Some[uint64](1)
	date := func(text string) string { return fmt.Sprint(unix(text+" 00:00:00") / day) }
	wall := func(text string, nanos int) string { return fmt.Sprint(unix(text), ":", nanos) }
	// stamp stores a time as a writer does whose zone is the given hours east of UTC, then and in January 2015.
	stamp := func(text string, then, in2015 float64, zone string) foreign {
		seconds := unix(text) - unix("2015-01-01 00:00:00") - int64((then-in2015)*3600)
		return foreign{typeName: "timestamp", data: signed(seconds), secondary: unsigned(0), zone: zone}
	}
	with := func(f foreign, change func(*foreign)) foreign { change(&f); return f }
	for name, test := range map[string]struct {
		file foreign
		want string
	}{
		"a decimal without its trailing zeros": {foreign{typeName: "decimal(10,3)", data: varints(101), secondary: signed(1)}, "10100"},
		"a decimal with a negative scale":      {foreign{typeName: "decimal(10,3)", data: varints(-7), secondary: signed(-2)}, "-700000"},
		"a decimal with too many digits":       {foreign{typeName: "decimal(10,1)", data: varints(-1250), secondary: signed(3)}, "-13"},

		"the year 1, hybrid":        {foreign{typeName: "date", data: signed(-719164), calendar: meta.HybridCalendar}, date("0001-01-01")},
		"the year 1, from old Java": {foreign{typeName: "date", data: signed(-719164)}, date("0001-01-01")},
		"the year 1, proleptic":     {foreign{typeName: "date", data: signed(-719162), calendar: meta.ProlepticCalendar}, date("0001-01-01")},
		"the year 1, from C++":      {foreign{typeName: "date", data: signed(-719162), writer: cpp}, date("0001-01-01")},
		"the last Julian day":       {foreign{typeName: "date", data: signed(-141428)}, date("1582-10-04")},
		"the first Gregorian day":   {foreign{typeName: "date", data: signed(-141427)}, date("1582-10-15")},
		"a Julian time":             {stamp("1582-10-14 12:30:00", 0, 0, "UTC"), wall("1582-10-04 12:30:00", 0)},

		"no zone":             {stamp("2018-07-01 12:00:00", 0, 0, ""), wall("2018-07-01 12:00:00", 0)},
		"summer time":         {stamp("2018-07-01 12:00:00", -7, -8, "America/Los_Angeles"), wall("2018-07-01 12:00:00", 0)},
		"summer time in 2400": {stamp("2400-07-01 12:00:00", -7, -8, "PST"), wall("2400-07-01 12:00:00", 0)},
		"a southern winter":   {stamp("2018-07-01 12:00:00", 10, 11, "Australia/Sydney"), wall("2018-07-01 12:00:00", 0)},
		"a fixed offset":      {stamp("2018-07-01 12:00:00", 5.5, 5.5, "GMT+05:30"), wall("2018-07-01 12:00:00", 0)},
		"1800 in Java":        {stamp("1800-01-01 00:00:00", -8, -8, "America/Los_Angeles"), wall("1800-01-01 00:00:00", 0)},
		"negative nanoseconds": {
			with(stamp("1969-01-01 00:00:01", 0, 0, "UTC"), func(f *foreign) { f.secondary, f.writer = unsigned(-25<<3|6), cpp }),
			wall("1969-01-01 00:00:00", 750_000_000),
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.file.rows = 1
			f, err := open(test.file.bytes(t))
			must(t, err)
			expectRows(t, new(orcreader.Decoder), f, []string{"(" + test.want + ")"})
		})
	}
}

func TestRefusals(t *testing.T) {
	changed := func(change func(*meta.PostScript, *meta.Footer)) []byte {
		return foreign{typeName: "int", rows: 1, data: signed(1), change: change}.bytes(t)
	}
	deep := schema.Of(schema.Int)
	for range schema.MaxDepth + 1 {
		deep = &schema.Type{Kind: schema.List, Fields: []schema.Field{{Type: deep}}}
	}
	whole := changed(nil)
	for _, test := range []struct {
		file    []byte
		kind    error
		message string
	}{
		{changed(func(p *meta.PostScript, _ *meta.Footer) { p.Compression = meta.LZO }), orcreader.ErrUnsupported, "lzo compression"},
		{changed(func(p *meta.PostScript, _ *meta.Footer) { p.Compression = meta.Brotli }), orcreader.ErrUnsupported, "brotli compression"},
		{changed(func(p *meta.PostScript, _ *meta.Footer) { p.Version = [2]uint64{1, 9999} }), orcreader.ErrUnsupported, "format 1.9999"},
		{changed(func(_ *meta.PostScript, f *meta.Footer) { f.Schema = schema.Of(19) }), orcreader.ErrUnsupported, "geometry"},
		{changed(func(_ *meta.PostScript, f *meta.Footer) { f.Schema = deep }), orcreader.ErrUnsupported, "levels of nesting"},
		{foreign{typeName: "timestamp", rows: 1, zone: "Mars/Olympus"}.bytes(t), orcreader.ErrUnsupported, `zone "Mars/Olympus"`},
		{nil, orcreader.ErrDamaged, "only 0 bytes"},
		{[]byte("id,name\n1,a\n"), orcreader.ErrDamaged, "does not start as an ORC file does"},
		{whole[:len(whole)-9], orcreader.ErrDamaged, "cut off"},
		{changed(func(p *meta.PostScript, _ *meta.Footer) { p.FooterLength = 1 << 40 }), orcreader.ErrDamaged, "cut off"},
		{changed(func(_ *meta.PostScript, f *meta.Footer) { f.Stripes[0].DataLength += 5 }), orcreader.ErrDamaged, "bytes are missing"},
		{changed(func(_ *meta.PostScript, f *meta.Footer) { f.Rows = 2 }), orcreader.ErrDamaged, "claims 2 rows"},
		{foreign{typeName: "int", rows: 1 << 50, data: signed(1)}.bytes(t), orcreader.ErrDamaged, `stripe 0: column "v": unexpected EOF`},
		{foreign{typeName: "decimal(38,30)", rows: 1, data: varints(1e10), secondary: signed(0)}.bytes(t), orcreader.ErrDamaged, "does not fit"},
	} {
		f, err := open(test.file)
		if err == nil {
			_, err = rowsOf(new(orcreader.Decoder), f)
		}
		if !errors.Is(err, test.kind) || !strings.HasPrefix(err.Error(), "some.orc") || !strings.Contains(err.Error(), test.message) {
			t.Errorf("got %v, want %q", err, test.message)
		}
	}
}
