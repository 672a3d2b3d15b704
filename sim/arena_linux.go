package sim

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func preferHugePages(memory []byte) {
	address := uintptr(unsafe.Pointer(unsafe.SliceData(memory)))
	toPage := int(-address % uintptr(os.Getpagesize()))
	if toPage < len(memory) {
		_ = unix.Madvise(memory[toPage:], unix.MADV_HUGEPAGE) // only a hint
	}
}
