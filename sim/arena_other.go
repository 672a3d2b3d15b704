//go:build !linux

package sim

func preferHugePages([]byte) {}
