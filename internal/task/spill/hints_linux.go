package spill

import (
	"os"

	"golang.org/x/sys/unix"
)

func readAhead(f *os.File, offset int64, size int) {
	_ = unix.Fadvise(int(f.Fd()), offset, int64(size), unix.FADV_WILLNEED)
}
