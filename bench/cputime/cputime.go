// Package cputime reads the process's CPU clock for the benchmark's programs.
package cputime

import (
	"log"
	"syscall"
	"time"
)

// Seconds returns the CPU time that the process has used, its own and the kernel's.
func Seconds() float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
