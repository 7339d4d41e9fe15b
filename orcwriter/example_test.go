package orcwriter_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"orcfan/orcreader"
	"orcfan/orcwriter"
	"orcfan/schema"
	"orcfan/vector"
)

func Example() {
	columns := arrow.NewSchema([]arrow.Field{
		{Name: "city", Type: arrow.BinaryTypes.String},
		{Name: "visits", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	}, nil)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, columns)
	defer builder.Release()
	builder.Field(0).(*array.StringBuilder).AppendValues([]string{"Lagos", "Pune", "Leeds"}, nil)
	builder.Field(1).(*array.Int64Builder).AppendValues([]int64{12, 0, 30}, []bool{true, false, true})
	record := builder.NewRecord()
	defer record.Release()

	var file bytes.Buffer
	w, err := orcwriter.NewWriter(&file, columns, orcwriter.Options{Compression: orcwriter.Zstd, Bloom: []string{"city"}})
	if err != nil {
		log.Fatal(err)
	}
	if err := w.Write(record); err != nil {
		log.Fatal(err)
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	describe(file.Bytes())
	// Output: struct<city:string,visits:bigint>, rows: 3, stripes: 1
}

// Stripes are encoded at the same time, and joined in order.
func ExampleEncoder() {
	columns, err := schema.Parse("struct<id:bigint>")
	if err != nil {
		log.Fatal(err)
	}
	encode := func(first int64, done chan<- []byte) {
		batch := vector.NewBatch(columns)
		batch.Len = 1000
		ids := vector.Extend[int64](batch.Columns[0], batch.Len)
		for i := range ids {
			ids[i] = first + int64(i)
		}
		encoder, err := orcwriter.NewEncoder(columns, orcwriter.Options{})
		if err != nil {
			log.Fatal(err)
		}
		if err := encoder.Append(batch); err != nil {
			log.Fatal(err)
		}
		stripe, err := encoder.Flush(nil)
		if err != nil {
			log.Fatal(err)
		}
		done <- stripe
	}
	stripes := []chan []byte{make(chan []byte), make(chan []byte)}
	for i, done := range stripes {
		go encode(int64(1000*i), done)
	}

	var out bytes.Buffer
	file, err := orcwriter.NewFile(&out, columns, orcwriter.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, done := range stripes {
		if err := file.AddStripe(<-done); err != nil {
			log.Fatal(err)
		}
	}
	if err := file.Close(); err != nil {
		log.Fatal(err)
	}

	describe(out.Bytes())
	// Output: struct<id:bigint>, rows: 2000, stripes: 2
}

func describe(file []byte) {
	f, err := orcreader.Open(bytes.NewReader(file), int64(len(file)), orcreader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, rows: %d, stripes: %d\n", f.Schema(), f.Rows(), len(f.Stripes()))
}
