// Command gen writes NOTICES.txt from the packages that go into the etasim
// binary on any system that it is built for.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const introduction = `The etasim binary contains code, fonts and data by others. Their notices and licences follow.

Portions of this software are copyright © The FreeType Project (www.freetype.org). All rights
reserved. Its Go port offers two licences, and is used here under the FreeType License.
`

var (
	targets = []string{"linux/amd64", "linux/arm64", "darwin/arm64", "windows/amd64"}
	// legalName matches the files and folders in which projects keep their terms.
	legalName = regexp.MustCompile(`(?i)^(third_party_)?(licen[cs]e|copying|notice|patents)`)
	// notTaken is the other one of FreeType's two licences.
	notTaken = regexp.MustCompile(`^github\.com/golang/freetype .*gpl\.txt$`)
)

// goPackage is what `go list` says of a package.
type goPackage struct {
	Dir        string
	Root       string
	Standard   bool
	EmbedFiles []string
	Module     struct {
		Path, Version, Dir string
		Main               bool
	}
}

// sources maps the title of each notice to its file.
type sources map[string]string

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	found := sources{}
	for _, target := range targets {
		packages, err := packagesOf(target)
		if err != nil {
			return err
		}
		for _, p := range packages {
			if err := found.add(p); err != nil {
				return err
			}
		}
	}
	text, err := found.join()
	if err != nil {
		return err
	}
	return os.WriteFile("NOTICES.txt", []byte(text), 0o666)
}

func packagesOf(target string) ([]goPackage, error) {
	system, architecture, _ := strings.Cut(target, "/")
	list := exec.Command("go", "list", "-deps", "-json=Dir,Root,Standard,EmbedFiles,Module", "github.com/etasim/etasim/cmd/etasim")
	list.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0")
	list.Stderr = os.Stderr
	output, err := list.Output()
	if err != nil {
		return nil, err
	}
	var packages []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}

func (s sources) add(p goPackage) error {
	switch {
	case p.Standard:
		s["Go's runtime and standard library"] = filepath.Join(p.Root, "LICENSE")
	case p.Module.Main:
		s.addData(p)
	default:
		return s.addLicences(p)
	}
	return nil
}

// addData adds the README.md beside the data that a package of ours embeds.
func (s sources) addData(p goPackage) {
	for _, file := range p.EmbedFiles {
		folder := filepath.Dir(file)
		readme := filepath.Join(p.Dir, folder, "README.md")
		if _, err := os.Stat(readme); err == nil {
			s["Data: "+folder] = readme
		}
	}
}

// addLicences adds those in a package's folder and above it, up to its module's.
func (s sources) addLicences(p goPackage) error {
	var files []string
	for dir := p.Dir; len(dir) >= len(p.Module.Dir); dir = filepath.Dir(dir) {
		here, err := legalFiles(dir, false)
		if err != nil {
			return err
		}
		files = append(files, here...)
	}
	if len(files) == 0 {
		return fmt.Errorf("%s has no licence", p.Module.Path)
	}
	for _, file := range files {
		name := filepath.ToSlash(file[len(p.Module.Dir)+1:])
		title := fmt.Sprintf("%s %s, %s", p.Module.Path, p.Module.Version, name)
		if !notTaken.MatchString(title) {
			s[title] = file
		}
	}
	return nil
}

// legalFiles lists a folder's files with terms. In a folder of licences, that is all.
func legalFiles(dir string, all bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case !all && !legalName.MatchString(entry.Name()), filepath.Ext(path) == ".go":
		case entry.IsDir():
			within, err := legalFiles(path, true)
			if err != nil {
				return nil, err
			}
			files = append(files, within...)
		default:
			files = append(files, path)
		}
	}
	return files, nil
}

// join gives each distinct text once, under the titles of all that have it.
func (s sources) join() (string, error) {
	var texts []string
	titles := map[string][]string{}
	for _, title := range slices.Sorted(maps.Keys(s)) {
		content, err := os.ReadFile(s[title])
		if err == nil && !utf8.Valid(content) {
			content, err = charmap.Windows1252.NewDecoder().Bytes(content)
		}
		if err != nil {
			return "", err
		}
		text := strings.ReplaceAll(string(content), "\r\n", "\n")
		text = strings.Trim(text, "\n")
		if titles[text] == nil {
			texts = append(texts, text)
		}
		titles[text] = append(titles[text], title)
	}
	var all strings.Builder
	all.WriteString(introduction)
	rule := strings.Repeat("=", 100)
	for _, text := range texts {
		fmt.Fprintf(&all, "\n%s\n%s\n%s\n\n%s\n", rule, strings.Join(titles[text], "\n"), rule, text)
	}
	return all.String(), nil
}
