// Library times orcwriter or orcreader alone on one core, and prints the seconds.
//
//	library write IN.arrow OUT.orc
//	library read IN.orc OUT.arrow
//
// Loading and saving the Arrow file are not timed.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"orcfan/orcreader"
	"orcfan/orcwriter"
)

func main() {
	log.SetFlags(0)
	actions := map[string]func(in, out *os.File) (time.Duration, error){"write": write, "read": read}
	if len(os.Args) != 4 || actions[os.Args[1]] == nil {
		log.Fatal("usage: library write|read IN OUT")
	}
	runtime.GOMAXPROCS(1)
	in, err := os.Open(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	out, err := os.Create(os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	took, err := actions[os.Args[1]](in, out)
	if err := errors.Join(err, out.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(took.Seconds())
}

func write(in, out *os.File) (time.Duration, error) {
	stream, err := ipc.NewReader(in)
	if err != nil {
		return 0, err
	}
	var records []arrow.Record
	for stream.Next() {
		stream.Record().Retain()
		records = append(records, stream.Record())
	}
	runtime.GC()

	start := time.Now()
	w, err := orcwriter.NewWriter(out, stream.Schema(), orcwriter.Options{})
	if err != nil {
		return 0, err
	}
	for _, record := range records {
		if err := w.Write(record); err != nil {
			return 0, err
		}
	}
	err = errors.Join(stream.Err(), w.Close())
	return time.Since(start), err
}

func read(in, out *os.File) (time.Duration, error) {
	info, err := in.Stat()
	if err != nil {
		return 0, err
	}
	start := time.Now()
	file, err := orcreader.Open(in, info.Size(), orcreader.Options{})
	if err != nil {
		return 0, err
	}
	timed := file.Records()
	for timed.Next() {
	}
	took := time.Since(start)

	again := file.Records()
	stream := ipc.NewWriter(out, ipc.WithSchema(again.Schema()))
	for again.Next() {
		if err := stream.Write(again.Record()); err != nil {
			return 0, err
		}
	}
	return took, errors.Join(timed.Err(), again.Err(), stream.Close())
}
