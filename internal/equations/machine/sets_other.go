//go:build !amd64 && !arm64

package machine

var generated = map[string]interpreter{}
