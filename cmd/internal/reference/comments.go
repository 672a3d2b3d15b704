package main

import (
	"go/ast"
	"go/doc/comment"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
)

// comments holds doc comments by "package.Type" and "package.Type.Field".
type comments map[string]string

func readComments(root string) (comments, error) {
	all := comments{}
	return all, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return err
		}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.TYPE {
				all.add(file.Name.Name, group)
			}
		}
		return nil
	})
}

func (c comments) add(pkg string, group *ast.GenDecl) {
	spec := group.Specs[0].(*ast.TypeSpec)
	c[pkg+"."+spec.Name.Name] = group.Doc.Text()
	if structure, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range structure.Fields.List {
			for _, name := range field.Names {
				c[pkg+"."+spec.Name.Name+"."+name.Name] = field.Doc.Text()
			}
		}
	}
}

var escapes = regexp.MustCompile(`\\([\[\]_])`)

func (c comments) markdown(name string) string {
	return escapes.ReplaceAllString(string(new(comment.Printer).Markdown(new(comment.Parser).Parse(c[name]))), "$1")
}
