package experiment

import (
	"strings"

	"github.com/etasim/etasim/internal/schema"
)

// settingKey returns the dotted key of KEY=VALUE, in its usual spelling.
func settingKey(setting string) string {
	key, _, _ := strings.Cut(setting, "=")
	return schema.Key(schema.SplitKey(key)...)
}

// isWithin reports whether a dotted key is another one, or lies in its table.
func isWithin(key, table string) bool {
	return strings.HasPrefix(strings.ToLower(key)+".", strings.ToLower(table)+".")
}
