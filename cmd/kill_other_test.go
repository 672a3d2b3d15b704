//go:build !unix

package cmd_test

import "testing"

func (c *crossing) killAndResume(t *testing.T) { t.Skip("needs signals") }
