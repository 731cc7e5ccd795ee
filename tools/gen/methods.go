package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
)

// methods has, for each method of core.Process, whether each parameter is a pointer.
type methods map[string][]bool

func readMethods(folder string) (methods, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
	if err != nil {
		return nil, err
	}
	found := methods{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		source, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, declaration := range source.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv != nil && pointsTo(f.Recv.List[0].Type) == "Process" {
				found[f.Name.Name] = []bool{}
				for _, field := range f.Type.Params.List {
					for range max(len(field.Names), 1) {
						found[f.Name.Name] = append(found[f.Name.Name], pointsTo(field.Type) != "")
					}
				}
			}
		}
	}
	return found, nil
}

// pointsTo returns T for the type *T, and otherwise "".
func pointsTo(t ast.Expr) string {
	if pointer, ok := t.(*ast.StarExpr); ok {
		if name, ok := pointer.X.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
