package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"orcfan/internal/testenv"
)

// TestJobsStayInsideTheirMemory measures the peak resident size of the real process.
func TestJobsStayInsideTheirMemory(t *testing.T) {
	testenv.Outside(t)
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	tenTimes := 2_000_000
	if testenv.Long() {
		tenTimes = 10_000_000 // of 130 bytes: ten times 128M
	}
	hotKey := func(r *rand.Rand, _ int) int { return max(r.IntN(1000)-949, 0) }
	for name, c := range map[string]struct {
		rows, keys, mebibytes int
		key                   func(r *rand.Rand, row int) int
		flags                 []string
	}{
		"100,000 keys":   {100_000, 100_000, 128, func(_ *rand.Rand, row int) int { return row }, nil},
		"one hot key":    {tenTimes, 51, 128, hotKey, nil},
		"sorted, raced":  {2_000_000, 51, 128, hotKey, []string{"--sort-by", "n", "--speculate", "always"}},
		"many workers":   {1_000_000, 51, 128, hotKey, []string{"--workers", "64", "--compression", "zstd"}},
		"text, all cold": {2_000_000, 3000, 128, func(_ *rand.Rand, row int) int { return row % 3000 }, []string{"--format", "text"}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			file, err := os.Create(u.path("in.txt"))
			u.must(err)
			w, r := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
			for row := range c.rows {
				fmt.Fprintf(w, "%d\x01%d\x01%016x%s\n", c.key(r, row), r.Int64(), r.Uint64(), strings.Repeat("x", 90))
			}
			u.must(w.Flush())
			u.must(file.Close())

			args := append([]string{
				"run", "--schema", "k int, n bigint, s string", "-k", "k", "-o", "out", "--memory", strconv.Itoa(c.mebibytes) + "M", "in.txt",
			}, c.flags...)
			if c.keys == 100_000 && testenv.Long() { // replacing them takes more
				u.ok(args...)
				args = append(args, "--mode", "overwrite")
			}
			cmd := u.command(args...)
			wait := u.start(cmd)
			peak := watchPeak(cmd.Process.Pid)
			if e := wait(); e.code != 0 {
				t.Fatal(e.stderr)
			}
			if t.Logf("peak %d MiB", peak>>20); peak == 0 || peak > int64(c.mebibytes)<<20 {
				t.Errorf("that is not inside --memory %dM", c.mebibytes)
			}
			wantEqual(t, "files", len(u.visible("out")), c.keys)
			u.ok("verify", "out")
		})
	}
}

// watchPeak follows a process to its end, and returns its peak resident size.
// The figure in its rusage will not do: that starts from the peak of this one.
func watchPeak(pid int) (bytes int64) {
	for ; ; time.Sleep(2 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, line, running := strings.Cut(string(status), "VmHWM:")
		if !running {
			return bytes
		}
		fmt.Sscan(line, &bytes)
		bytes <<= 10
	}
}
