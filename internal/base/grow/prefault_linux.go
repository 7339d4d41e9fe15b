package grow

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Prefault makes memory that is about to be written resident. One call costs
// about half of what a fault for each page does. It is only a hint.
func Prefault(b []byte) {
	toPage := int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % uintptr(os.Getpagesize()))
	if toPage < len(b) {
		_ = unix.Madvise(b[toPage:], unix.MADV_POPULATE_WRITE)
	}
}
