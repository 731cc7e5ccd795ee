package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"dunlin/tools/api"
)

// A method is what a function's binding calls in the core.
type method struct {
	selector string // from a core.Process, such as "Groups.GroupIncl"
	folder   string
	pointers []bool // whether each parameter is a pointer
}

// methods has them by name.
type methods map[string]method

// readMethods finds the methods of core.Process and of its fields whose comments say that they implement an MPI function.
func readMethods() (methods, error) {
	source, err := parser.ParseFile(token.NewFileSet(), "core/process.go", nil, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	folders := map[string]string{}
	for _, imported := range source.Imports {
		folder := strings.TrimPrefix(strings.Trim(imported.Path.Value, `"`), "dunlin/")
		folders[path.Base(folder)] = folder
	}
	found := methods{}
	err = found.add("core", "Process", "")
	for node := range ast.Preorder(source) {
		if process, ok := node.(*ast.StructType); ok {
			for _, field := range process.Fields.List {
				err = errors.Join(err, found.addField(field, folders))
			}
		}
	}
	return found, err
}

func (found methods) addField(field *ast.Field, folders map[string]string) error {
	pkg, name, _ := strings.Cut(types.ExprString(field.Type), ".")
	switch {
	case len(field.Names) == 0:
		return found.add(folders[pkg], name, "")
	case field.Names[0].IsExported():
		return found.add(folders[pkg], name, field.Names[0].Name+".")
	}
	return nil
}

var implements = regexp.MustCompile(`^\w+ implements (Open MPI's )?MPI`)

// add reads the methods of one type.
func (found methods) add(folder, receiver, prefix string) error {
	pkg, err := build.ImportDir(folder, 0)
	if err != nil {
		return err
	}
	for _, name := range pkg.GoFiles {
		source, err := parser.ParseFile(token.NewFileSet(), path.Join(folder, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, declaration := range source.Decls {
			f, ok := declaration.(*ast.FuncDecl)
			if !ok || f.Recv == nil || types.ExprString(f.Recv.List[0].Type) != "*"+receiver || !implements.MatchString(f.Doc.Text()) {
				continue
			}
			m := method{prefix + f.Name.Name, folder, pointers(f.Type.Params)}
			if other, taken := found[f.Name.Name]; taken {
				return fmt.Errorf("%s and %s implement the same function", other.selector, m.selector)
			}
			found[f.Name.Name] = m
		}
	}
	return nil
}

func pointers(params *ast.FieldList) (each []bool) {
	for _, field := range params.List {
		_, isPointer := field.Type.(*ast.StarExpr)
		each = append(each, slices.Repeat([]bool{isPointer}, max(len(field.Names), 1))...)
	}
	return each
}

// check names the functions that have no method.
func (found methods) check(table *api.API) (err error) {
	for _, function := range coreFunctionsInC(table) {
		if _, ok := found[function.Method]; !ok {
			err = errors.Join(err, fmt.Errorf("%s needs a method %s in a part of core.Process, with the comment \"%[2]s implements %[1]s.\"", function.Name, function.Method))
		}
	}
	return err
}

// folders returns those of the packages that have the methods.
func (found methods) folders() []string {
	all := map[string]bool{}
	for _, m := range found {
		all[m.folder] = true
	}
	return slices.Sorted(maps.Keys(all))
}
