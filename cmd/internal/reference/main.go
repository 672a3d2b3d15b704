// Command reference writes docs/reference.md from the registry of kinds, the
// struct tags and the doc comments. Run it from the repository's root.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/kinds"
	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks/experiment"
)

const preamble = `# Reference

Every table, kind and key. This page is generated: run ` + "`go run ./cmd/internal/reference`" + `.

Keys, kinds and words match in any letter case. A *duration* must be a whole number of ticks, and a *time*
need not. Quantities are strings with a unit, such as ` + "`\"20ms\"`, `\"-55mV\"`, `\"1nA\"`, `\"250pF\"` and `\"20kHz\"`" + `.
`

func main() {
	text, err := generate(".")
	if err = cmp.Or(err, os.WriteFile("docs/reference.md", []byte(text), 0o666)); err != nil {
		log.Fatal(err)
	}
}

// page is the reference being written.
type page struct {
	strings.Builder
	comments comments
	written  []reflect.Type
}

func generate(root string) (string, error) {
	comments, err := readComments(root)
	p := &page{comments: comments}
	p.WriteString(preamble + "\n## Top level\n\nBesides these, `extends` names a preset or a file to start from.\n")
	p.table("", reflect.ValueOf(experiment.NewDescription()).Elem())
	return p.String(), err
}

// table writes a struct's keys, then its kinds, then the tables within it.
func (p *page) table(path string, v reflect.Value) {
	keys, kind := schema.Describe(v)
	var rows []string
	for _, key := range keys {
		if about := p.comments[key.Owner.String()+"."+key.Field]; key.Table == nil || about != "" {
			about = strings.ReplaceAll(strings.Join(strings.Fields(about), " "), "|", `\|`)
			rows = append(rows, fmt.Sprintf("| `%s` | %s | %s | %s |\n", key.Name, key.Type, key.Default, about))
		}
	}
	if len(rows) > 0 {
		p.WriteString("\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n" + strings.Join(rows, ""))
	}
	for _, name := range kinds.Names(kind) {
		p.section(fmt.Sprintf("### %s: `%s`", strings.TrimSuffix(path, ".NAME"), name), path, kinds.New(kind, name).Elem())
	}
	for _, key := range keys {
		if inner := strings.TrimPrefix(path+"."+key.Name+key.Suffix, "."); key.Table != nil && !slices.Contains(p.written, key.Table) {
			p.written = append(p.written, key.Table)
			p.section(fmt.Sprintf("## `[%s]`", inner), inner, schema.New(key.Table))
		}
	}
}

func (p *page) section(heading, path string, v reflect.Value) {
	fmt.Fprintf(p, "\n%s\n", heading)
	if v.Kind() == reflect.Struct {
		fmt.Fprintf(p, "\n%s", p.comments.markdown(v.Type().String()))
	}
	p.table(path, v)
}
