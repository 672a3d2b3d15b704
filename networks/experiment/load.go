package experiment

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks/presets"
	"github.com/etasim/etasim/sim"
)

// Limits on what [Load] reads.
const (
	MaxFileBytes = 16 << 20
	MaxExtends   = 16
)

// Load reads a preset or a TOML file, with whatever that extends, and then
// applies settings of the form KEY=VALUE. An error is a [sim.Problems] that
// lists every mistake with its file and line.
func Load(source string, settings ...string) (*Description, error) {
	document, err := readChain(nil, source)
	if err != nil {
		return nil, err
	}
	return decode(strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)), document, ".", settings)
}

// Parse is Load for TOML in memory. Its paths are relative to the working directory.
func Parse(name, text string, settings ...string) (*Description, error) {
	layer, err := schema.Parse(name, ".", []byte(text))
	if err != nil {
		return nil, err
	}
	return decodeExtending(name, layer, settings)
}

// ParseGenerated is Parse for text that the user has not seen, so errors give no line of it.
func ParseGenerated(name, text string, settings ...string) (*Description, error) {
	layer, err := schema.ParseGenerated(name, ".", text)
	if err != nil {
		return nil, err
	}
	return decodeExtending(name, layer, settings)
}

// decodeExtending decodes a layer on top of whatever it extends.
func decodeExtending(name string, layer *schema.Layer, settings []string) (*Description, error) {
	document := schema.Document{layer}
	base, extends, err := layer.Take("extends")
	if extends {
		document, err = readChain(document, base)
	}
	if err != nil {
		return nil, err
	}
	return decode(name, document, ".", settings)
}

// With returns a copy of the description with settings of the form KEY=VALUE.
func (d *Description) With(settings ...string) (*Description, error) { return d.with(".", settings) }

func (d *Description) with(dir string, settings []string) (*Description, error) {
	layer, err := schema.ParseGenerated(d.Name, dir, d.TOML())
	if err != nil {
		return nil, err
	}
	return decode(d.Name, schema.Document{layer}, dir, settings)
}

// unquotedProjection matches a setting that takes the dot in a projection's name for a step down.
var unquotedProjection = regexp.MustCompile(`^projection\.(\w+\.(?:forward|backward|lateral|prediction))\b`)

// decode applies settings to a document, and checks the result.
func decode(name string, document schema.Document, dir string, settings []string) (*Description, error) {
	var problems sim.Problems
	for _, setting := range settings {
		layer, err := schema.Setting(setting, dir)
		problems.Include("", err)
		document = append(document, layer)
		if name := unquotedProjection.FindStringSubmatch(setting); name != nil {
			problems.Add(settingKey(setting), "has a name with a dot, which needs quotes: --set 'projection.%q.KEY=VALUE'", name[1])
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return decodeDocument(name, document)
}

func decodeDocument(name string, document schema.Document) (*Description, error) {
	d := NewDescription()
	d.Name = name
	d.origin = document
	if err := d.check(schema.Decode(document, d)); err != nil {
		return nil, err
	}
	return d, nil
}

// readChain puts a source and all that it extends before a chain, the base first.
func readChain(chain schema.Document, source string) (schema.Document, error) {
	// blame places an error at the line that names the source, if a file does.
	blame := func(err error) error {
		if len(chain) == 0 {
			return sim.Refuse("", "%v", err)
		}
		return chain[0].Refuse("extends", err)
	}
	dir := "."
	for len(chain) <= MaxExtends {
		name, content, err := read(source, dir)
		if err != nil {
			return nil, blame(err)
		}
		dir = filepath.Dir(name)
		layer, err := schema.Parse(name, dir, content)
		if err != nil {
			return nil, err
		}
		chain = slices.Insert(chain, 0, layer)
		var extends bool
		source, extends, err = layer.Take("extends")
		if err != nil || !extends {
			return chain, err
		}
	}
	return nil, blame(fmt.Errorf("the files extend one another in a circle, or more than %d deep", MaxExtends))
}

// read returns a preset, or else a file relative to dir.
func read(source, dir string) (name string, content []byte, err error) {
	if text, ok := presets.Text(source); ok {
		return "preset " + source, []byte(text), nil
	}
	name = source
	if !filepath.IsAbs(source) {
		name = filepath.Join(dir, source)
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) && filepath.Ext(source) == "" {
		return "", nil, schema.Unknown("preset or file", source, presets.Names())
	}
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	content, err = io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if len(content) > MaxFileBytes {
		return "", nil, fmt.Errorf("%s is over the limit of %d MiB", name, MaxFileBytes>>20)
	}
	return name, content, err
}
