//go:build !amd64 || purego

package value

import "unsafe"

func fillNumbers(numbers []number, text unsafe.Pointer, cells []Cell) {
	fillNumbersGo(numbers, text, cells)
}
