package main

import (
	"os"
	"strings"
	"testing"
)

func TestTheReferenceIsCurrentAndComplete(t *testing.T) {
	want, err := generate("../../..")
	if got, _ := os.ReadFile("../../../docs/reference.md"); err != nil || string(got) != want {
		t.Errorf("docs/reference.md is out of date: run `go run ./cmd/internal/reference`; error %v", err)
	}
	for line := range strings.Lines(want) {
		if strings.HasSuffix(line, "|  |\n") {
			t.Errorf("this key has no doc comment: %s", line)
		}
	}
}
