// Scaling runs a job through the library, and prints what would limit it on many cores.
//
//	scaling SCHEMA KEY INPUT OUTPUT
//
// The serial share is by Amdahl's law, from the time that cores were idle. So it
// also has the waits at the end of each phase, and is an upper bound.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/metrics"
	"time"

	"orcfan/bench/cputime"
	"orcfan/job"
)

func main() {
	log.SetFlags(0)
	cores := float64(runtime.GOMAXPROCS(0))
	if len(os.Args) != 5 || cores < 2 {
		log.Fatal("usage, on two cores or more: scaling SCHEMA KEY INPUT OUTPUT")
	}
	spec := job.Spec{Schema: os.Args[1], Layout: job.Layout{Keys: os.Args[2:3]}, Inputs: os.Args[3:4], Output: os.Args[4]}
	start, before := time.Now(), cputime.Seconds()
	if _, err := job.Run(context.Background(), spec); err != nil {
		log.Fatal(err)
	}
	elapsed, work := time.Since(start).Seconds(), cputime.Seconds()-before
	serial := (cores*elapsed - work) / (cores - 1)
	locks := []metrics.Sample{{Name: "/sync/mutex/wait/total:seconds"}}
	metrics.Read(locks)
	fmt.Printf("%.1f%% serial, %.1f%% waiting on locks\n", 100*serial/work, 100*locks[0].Value.Float64()/work)
}
