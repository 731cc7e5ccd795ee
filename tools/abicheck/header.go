package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"modernc.org/cc/v4"
)

// A header is a parsed C header, with all that it includes.
type header struct {
	path   string
	config *cc.Config
	ast    *cc.AST
}

// A kind is what a name stands for.
type kind int

const (
	absent kind = iota
	typeName
	function
	value // a macro, an enumerator or a variable: headers differ in which they use
	macroFunction
)

// hostConfig runs the C compiler, for its predefined macros and search paths.
var hostConfig = sync.OnceValues(func() (*cc.Config, error) { return cc.NewConfig(runtime.GOOS, runtime.GOARCH) })

func parse(path string) (*header, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	host, err := hostConfig()
	if err != nil {
		return nil, fmt.Errorf("asking the C compiler for its settings: %w", err)
	}
	config := *host
	config.SysIncludePaths = slices.Concat([]string{filepath.Dir(path)}, host.SysIncludePaths)
	h := &header{path: path, config: &config}
	h.ast, err = h.translate("")
	return h, err
}

// translate checks a C file that includes the header and then has this code. MPICH's macros
// leave it to the program to define NULL.
func (h *header) translate(code string) (*cc.AST, error) {
	return cc.Translate(h.config, []cc.Source{
		{Name: "<predefined>", Value: h.config.Predefined},
		{Name: "<builtin>", Value: cc.Builtin},
		{Name: h.path},
		{Name: "<probes>", Value: "#include <stddef.h>\n" + code + "\n"},
	})
}

// ownNames returns the names from the header and the files beside it, and not the C library's.
func (h *header) ownNames() map[string]kind {
	names := map[string]kind{}
	add := func(name string, node cc.Node) {
		if k := h.kindOf(name); k != absent && filepath.Dir(node.Position().Filename) == filepath.Dir(h.path) {
			names[name] = k
		}
	}
	for name, nodes := range h.ast.Scope.Nodes {
		add(name, nodes[0])
	}
	for name, macro := range h.ast.Macros {
		add(name, macro)
	}
	return names
}

func (h *header) kindOf(name string) kind {
	if macro := h.ast.Macros[name]; macro != nil {
		switch body := macro.ReplacementList(); {
		case len(body) == 0: // an include guard
			return absent
		case macro.IsFnLike:
			return macroFunction
		case len(body) == 1 && body[0].SrcStr() != name && h.kindOf(body[0].SrcStr()) == typeName:
			return typeName
		}
		return value
	}
	for _, node := range h.ast.Scope.Nodes[name] {
		switch node := node.(type) {
		case *cc.Enumerator:
			return value
		case *cc.Declarator:
			if node.IsTypename() {
				return typeName
			}
			if node.Type().Kind() == cc.Function {
				return function
			}
			return value
		}
	}
	return absent
}

func (h *header) declarator(name string) *cc.Declarator {
	for _, node := range h.ast.Scope.Nodes[name] {
		if declarator, ok := node.(*cc.Declarator); ok {
			return declarator
		}
	}
	return nil
}
