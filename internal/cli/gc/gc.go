// Package gc sets the pace of the command's garbage collector.
//
// It imports only the standard library, so that it starts before the libraries
// whose own start-up would bring on the first collection.
package gc

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// A small job ends before its first collection, which comes at 32 times Go's usual 4 MiB.
	firstPercent = 3200
	// A large one holds mostly buffers without pointers, so frequent collections cost it little.
	leastPercent = 50
	// One that holds little may still have leastGarbage, or it would collect every few milliseconds.
	leastGarbage = 24 << 20
	mostPercent  = 100 * leastGarbage / (4 << 20)
)

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(firstPercent)
		runtime.AddCleanup(new(*byte), pace, firstPercent)
	}
}

// pace runs after each collection, and sets when the next one comes.
func pace(before int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := int(min(max(100*leastGarbage/(live[0].Value.Uint64()+1), leastPercent), mostPercent))
	if percent != before {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), pace, percent)
}

// Limit has the collector hold the process inside so many bytes. A job bounds the
// bytes that it keeps, but only the owner of the process may say how much garbage
// can lie beside them. Go's own variable takes precedence.
func Limit(bytes int64) {
	const outsideHeap = 24 << 20 // the program's own pages
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(bytes - bytes/16 - outsideHeap)
	}
}
