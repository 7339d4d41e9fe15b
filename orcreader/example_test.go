package orcreader_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"orcfan/orcreader"
	"orcfan/orcwriter"
	"orcfan/vector"
)

// cities returns an ORC file. An *os.File would serve as well.
func cities() *bytes.Reader {
	columns := arrow.NewSchema([]arrow.Field{
		{Name: "city", Type: arrow.BinaryTypes.String},
		{Name: "visits", Type: arrow.PrimitiveTypes.Int64},
	}, nil)
	rows := `[{"city": "Lima", "visits": 3}, {"city": "Oslo", "visits": 4}]`
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, columns, strings.NewReader(rows))
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	w, err := orcwriter.NewWriter(&file, columns, orcwriter.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := w.Write(record); err != nil {
		log.Fatal(err)
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}
	return bytes.NewReader(file.Bytes())
}

func Example() {
	source := cities()
	file, err := orcreader.Open(source, source.Size(), orcreader.Options{Name: "cities.orc"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(file.Rows(), "rows of", file.Schema())

	records := file.Records()
	for records.Next() {
		fmt.Println(records.Record().Columns())
	}
	if err := records.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 2 rows of struct<city:string,visits:bigint>
	// [["Lima" "Oslo"] [3 4]]
}

func ExampleDecoder() {
	source := cities()
	file, err := orcreader.Open(source, source.Size(), orcreader.Options{Columns: []string{"visits"}})
	if err != nil {
		log.Fatal(err)
	}
	var decoder orcreader.Decoder
	decoder.Reset(file, 0, len(file.Stripes()))
	total := int64(0)
	for {
		batch, err := decoder.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		for row, visits := range vector.Values[int64](batch.Columns[0]) {
			if !batch.Columns[0].IsNull(row) {
				total += visits
			}
		}
	}
	fmt.Println(total)
	// Output: 7
}

func ExampleFile_Statistics() {
	source := cities()
	file, err := orcreader.Open(source, source.Size(), orcreader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range file.Statistics() {
		fmt.Println(s.Path, "from", *s.Min, "to", *s.Max)
	}
	// Output:
	// city from Lima to Oslo
	// visits from 3 to 4
}
