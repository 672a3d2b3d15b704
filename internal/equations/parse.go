package equations

import (
	"errors"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

const (
	namePattern   = `[\pL_][\pL\d_]*`
	numberPattern = `(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`
)

var (
	token = regexp.MustCompile(`^(?:(` + namePattern + `)|(` + numberPattern + `)(?: ?(` + namePattern + `))?|\*\*|//|[<>=!]=|[-+*/%^<>(),]|\s+)`)
	// keywords are operators, and no names.
	keywords = map[string]bool{"and": true, "or": true, "not": true}
)

// expression is a parsed one. Its tree has the structure, and the text has the words.
type expression struct {
	span
	root ast.Node
}

// parse reads an expression. The parser is that of another language, so it is shown
// a text of the same length in which each name and quantity is a row of
// underscores, and the operator // is %.
func parse(s span) (expression, error) {
	s = s.trimmed()
	if s.isEmpty() {
		return expression{}, s.refuse("an expression is missing")
	}
	masked, err := mask(s)
	if err != nil {
		return expression{}, err
	}
	tree, err := parser.Parse(masked)
	syntax, isSyntax := errors.AsType[*file.Error](err)
	switch {
	case !isSyntax:
		return expression{s, tree.Node}, err
	case strings.Contains(syntax.Message, "maximum"):
		return expression{}, s.refuse("%v has too many terms", s)
	case strings.Contains(syntax.Message, "EOF") || syntax.From >= len(masked):
		return expression{}, s.after(len(masked)-1).refuse("%v ends too early", s)
	}
	unexpected := s.part(syntax.From, min(syntax.To, len(masked)))
	return expression{}, unexpected.refuse("did not expect %v in %v; is an operator or a term missing?", unexpected, s)
}

func mask(s span) (string, error) {
	var masked strings.Builder
	var open []span
	for rest := s; !rest.isEmpty(); {
		match := token.FindStringSubmatch(rest.text())
		if match == nil {
			return "", refuseCharacter(rest)
		}
		word := match[0]
		if keywords[match[3]] {
			word = match[2]
		}
		switch {
		case match[1] != "" && !keywords[word] || match[2] != "":
			masked.WriteString(strings.Repeat("_", len(word)))
		case word == "//":
			masked.WriteString("% ")
		case word == "/": // or the parser would take /* for a comment
			masked.WriteString(word)
			if strings.HasPrefix(rest.text(), "/*") {
				return "", rest.after(1).refuse("did not expect \"*\" in %v; is a term missing?", s)
			}
		case word == ")" && len(open) == 0:
			return "", rest.refuse("this parenthesis closes none")
		case strings.TrimSpace(word) == "":
			masked.WriteString(blanks(word))
		default:
			masked.WriteString(word)
		}
		switch word {
		case "(":
			open = append(open, rest)
		case ")":
			open = open[:len(open)-1]
		}
		if len(open) > MaxNesting {
			return "", rest.refuse("parentheses are nested more than %d deep", MaxNesting)
		}
		rest = rest.after(len(word))
	}
	if len(open) > 0 {
		return "", open[len(open)-1].refuse("this parenthesis is never closed")
	}
	return masked.String(), nil
}

var characterHints = map[rune]string{
	'=': "; to compare, write ==", '&': "; write and", '|': "; write or", '!': "; write not",
	'−': "; write the minus of the keyboard, -", '·': "; write *", '×': "; write *", '.': "; functions need no prefix",
}

func refuseCharacter(rest span) error {
	character := []rune(rest.text())[0]
	return rest.refuse("did not expect %q%s", character, characterHints[character])
}

// at returns the word of a node: a name, a quantity or an operator.
func (e expression) at(n ast.Node) span { return e.part(n.Location().From, n.Location().To) }

// extent returns the text of a node with all its operands.
func (e expression) extent(n ast.Node) span { return e.first(n).through(e.last(n)) }

func (e expression) first(n ast.Node) span {
	switch n := n.(type) {
	case *ast.BinaryNode:
		return e.first(n.Left)
	case *ast.CallNode:
		return e.first(n.Callee)
	}
	return e.at(n)
}

func (e expression) last(n ast.Node) span {
	switch n := n.(type) {
	case *ast.BinaryNode:
		return e.last(n.Right)
	case *ast.UnaryNode:
		return e.last(n.Node)
	case *ast.CallNode:
		if len(n.Arguments) > 0 {
			return e.last(n.Arguments[len(n.Arguments)-1])
		}
		return e.last(n.Callee)
	}
	return e.at(n)
}
