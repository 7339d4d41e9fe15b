// Package gc sets the pace of the command's garbage collector.
//
// It imports only the standard library, so that it starts before the libraries
// whose own start-up would bring on the first collection.
package gc

import (
	"os"
	"runtime"
	"runtime/debug"
)

// A small job ends before its first collection, which comes at 32 times Go's usual 4 MiB.
// A large one holds mostly buffers without pointers, so frequent collections cost it little.
func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(3200)
		runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, 50)
	}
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
