package job_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"orcfan/job"
)

func ExampleRun() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)

	result, err := job.Run(context.Background(), job.Spec{
		Inputs:      []string{"-"}, // or files, folders and globs, local or hdfs://
		Stdin:       strings.NewReader("id,city\n1,Leeds\n2,Pune\n3,Leeds\n"),
		InputFormat: "csv",
		Output:      filepath.Join(dir, "orders"),
		Layout:      job.Layout{Keys: []string{"city"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range result.Files {
		fmt.Println(file.Folder(), file.Rows)
	}
	// Output:
	// city=Leeds 2
	// city=Pune 1
}

// This Mapper keeps each post as it is, and writes a row for each of its tags too.
func ExampleMapper() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)

	tagSchema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "tag", Type: arrow.BinaryTypes.String},
	}, nil)
	mapper := func(_ context.Context, posts arrow.Record, out job.Collector) error {
		ids, texts := posts.Column(0).(*array.Int64), posts.Column(1).(*array.String)
		builder := array.NewRecordBuilder(memory.DefaultAllocator, tagSchema)
		defer builder.Release()
		for row := range ids.Len() {
			for _, tag := range strings.Fields(texts.Value(row)) {
				builder.Field(0).(*array.Int64Builder).Append(ids.Value(row))
				builder.Field(1).(*array.StringBuilder).Append(tag)
			}
		}
		tags := builder.NewRecord()
		defer tags.Release()
		if err := out.Write("tags", tags); err != nil {
			return err
		}
		return out.Write("posts", posts)
	}

	result, err := job.Run(context.Background(), job.Spec{
		Inputs:      []string{"-"},
		Stdin:       strings.NewReader("id,tags\n1,go orc\n2,orc\n"),
		InputFormat: "csv",
		Schema:      "id bigint, tags string",
		Output:      filepath.Join(dir, "blog"),
		Mapper:      mapper,
		Outputs: map[string]job.NamedOutput{
			"posts": {},
			"tags":  {Schema: "id bigint, tag string", Layout: job.Layout{Keys: []string{"tag"}}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range result.Files {
		fmt.Println(file.Folder(), file.Rows)
	}
	// Output:
	// posts 2
	// tags/tag=go 1
	// tags/tag=orc 2
}
