package input_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orcfan/internal/input"
	"orcfan/internal/testenv"
	"orcfan/orcwriter"
)

// Each text is tried as each type.
var (
	trinoTypes = [][2]string{
		{"boolean", "boolean"}, {"tinyint", "tinyint"}, {"int", "integer"}, {"bigint", "bigint"}, {"float", "real"}, {"double", "double"},
		{"decimal(6,2)", "decimal(6,2)"}, {"date", "date"}, {"timestamp", "timestamp(9)"}, {"string", "varchar"}, {"varchar(3)", "varchar(3)"},
		{"char(3)", "char(3)"}, {"binary", "varbinary"}, {"array<int>", "array(integer)"}, {"map<string,int>", "map(varchar,integer)"},
		{"struct<a:int,b:string>", "row(a integer,b varchar)"},
	}
	trinoTexts = []string{
		"", `\N`, "abc", "NULL", "北京市区", "aGk=", "aGk", "true", "FALSE", "t", "0", "1", "+7", "007", "-0", " 7", "7 ", "-", "1.9", "-1.9", "1.", ".5", "1.x",
		"128", "2147483648", "9223372036854775807", "9223372036854775808", "1e3", "1E-2", "1,000", "1f", "2d", "NaN", "nan", "Infinity", "-Infinity", "inf", "1e999", "0x10",
		"1.005", "-1.005", "9999.995", "10000", "2018-11-22", "2018-1-2", "20181122", "2018/11/22", "2018-02-30", "2018-13-01", " 2018-11-22",
		"2018-11-22 01:02:03", "2018-11-22 1:2:3", "2018-11-22 01:02", "2018-11-22T01:02:03", "2018-11-22T01:02:03Z", "2018-11-22 01:02:03+08:00",
		"2018-11-22 01:02:03.123456789", "2018-11-22 01:02:03.1234567891", "2018-11-22 24:00:00", "0001-01-01", "9999-12-31 23:59:59",
		"1\x022", "1\x02\\N\x02x\x02", "a\x031\x02b\x02a\x032", "\\N\x031\x02\x032", "1\x02b\x02c", "\x02",
	}
)

// trinoDiffers lists by type the texts that Trino reads otherwise, as docs/inputs.md does.
var trinoDiffers = map[string][]string{
	"decimal(6,2)": {" 7", "7 "},
	"date":         {"2018-02-30", "2018-13-01", "2018-11-22T01:02:03", "2018-11-22T01:02:03Z"},
	"timestamp": {"2018-11-22", "2018-1-2", " 2018-11-22", "0001-01-01", "2018-11-22 01:02",
		"2018-11-22T01:02:03Z", "2018-11-22 01:02:03+08:00", "2018-11-22 24:00:00"},
	"binary": {"FALSE", "t", "0", "1", "-0", " 7", "7 ", "-", "1E-2", "-Infinity", "1e999", "10000",
		"2018-11-22", "2018-1-2", "2018-02-30", "2018-13-01", " 2018-11-22", "0001-01-01", "a long line"},
}

func TestNullBadValuesGivesTrinosRows(t *testing.T) {
	trino := testenv.Trino(t, "hive.timestamp_precision=NANOSECONDS")
	ours, theirs, selected := []string{"id int"}, []string{"id integer"}, []string{"id"}
	for i, pair := range trinoTypes {
		ours, theirs = append(ours, fmt.Sprintf("c%d %s", i, pair[0])), append(theirs, fmt.Sprintf("c%d %s", i, pair[1]))
		selected = append(selected, fmt.Sprint("c", i))
	}
	var text strings.Builder
	for id, value := range trinoTexts {
		fmt.Fprint(&text, id, strings.Repeat("\x01"+value, len(trinoTypes)), []string{"\n", "\r\n", "\r"}[id%3])
	}
	fmt.Fprintf(&text, "%d\x01true\n%d%s\n\n", len(trinoTexts), len(trinoTexts)+1, strings.Repeat("\x011", 30))
	texts := append(trinoTexts[:len(trinoTexts):len(trinoTexts)], "a short line", "a long line", "an empty line")

	// Trino reads our rows back from ORC, so that both sides are spelled alike.
	source := open(t, files{"a": text.String()}, input.Options{Schema: mustParse(t, strings.Join(ours, ",")), NullBadValues: true})
	var results [2]testenv.Rows
	for i, table := range [][2]string{{"TEXTFILE", text.String()}, {"ORC", toORC(t, source, orcwriter.DefaultStripeSize)}} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "data"), []byte(table[1]), 0o644); err != nil {
			t.Fatal(err)
		}
		trino.Query(t, fmt.Sprintf("CREATE TABLE t%d (%s) WITH (format='%s', external_location='file://%s')", i, strings.Join(theirs, ","), table[0], dir))
		if results[i] = trino.Query(t, fmt.Sprintf("SELECT %s FROM t%d ORDER BY id NULLS LAST", strings.Join(selected, ","), i)); len(results[i]) != len(texts) {
			t.Fatalf("%s has %d rows, not %d", table[0], len(results[i]), len(texts))
		}
	}
	for row, value := range texts {
		for i, pair := range trinoTypes {
			want, _ := json.Marshal(results[0][row][i+1])
			got, _ := json.Marshal(results[1][row][i+1])
			if (string(got) != string(want)) != slices.Contains(trinoDiffers[pair[0]], value) {
				t.Errorf("%s %q: Trino reads %s, and we %s", pair[0], value, want, got)
			}
		}
	}
}
