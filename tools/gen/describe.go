package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dunlin/tools/api"
)

// descriptions writes the tables that describe each function to capi/bind. They hold no pointers.
func descriptions(table *api.API) *file {
	f := newGoFile("capi/bind/descriptions_gen.go", "bind")
	functions := coreFunctionsInC(table)
	var all labels
	f.line("var functionRows = [...]functionRow{")
	first := 0
	for _, function := range functions {
		f.line("{%s, %d, %d, options{%s}}, // MPI_%s", all.of("MPI_"+function.Name, "_c"), first, len(function.Params), options(function), function.Name)
		first += len(function.Params)
	}
	f.line("}\n\nvar paramRows = [...]paramRow{")
	for _, function := range functions {
		f.line("// MPI_%s", function.Name)
		for _, p := range function.Params {
			f.line("{%s, traits{%s}}, // %s", all.of(p.Name, ""), traits(function, p), p.Name)
		}
	}
	f.line("}\n\nconst labels = \"\" +")
	for chunk := range slices.Chunk(all.text, 120) {
		f.line("%q +", chunk)
	}
	f.line(`""`)
	return f
}

// labels collects names in one string.
type labels struct {
	text   []byte
	starts map[string]int
}

// of returns the label of a name, which the suffix follows.
func (l *labels) of(name, suffix string) string {
	start, known := l.starts[name+suffix]
	if !known {
		if l.starts == nil {
			l.starts = map[string]int{}
		}
		start = len(l.text)
		l.starts[name+suffix], l.text = start, append(l.text, name+suffix...)
	}
	return fmt.Sprintf("label{%d, %d}", start, start+len(name))
}

func options(function *api.Function) string {
	takes := func(sets ...string) bool {
		return slices.ContainsFunc(function.Params, func(p api.Param) bool { return slices.Contains(sets, p.Kind.Set) })
	}
	tool := function.Has("tool")
	query := function.Has("query") || tool
	// The lock is enough for those that touch only local objects: datatypes, attributes, buffers.
	traffic := len(function.Params) == 0 || takes("Comm", "Win", "File", "Request", "Message")
	var set []string
	for option, holds := range map[string]bool{
		"anytime": function.Has("anytime") || tool, "query": query, "local": function.IsLocal(), "tool": tool,
		"optional": function.Has("optional"), "files": function.Has("files"), "communicates": traffic && !query && !takes("Keyval"),
	} {
		if holds {
			set = append(set, option+": true")
		}
	}
	slices.Sort(set)
	return strings.Join(set, ", ")
}

// Widths that are not sizes.
const (
	absent      = "absent"
	handleSized = "handleSized"
)

// widths returns the bytes of one value in each binding, in the order of capi/frame's.
func widths(p api.Param) []string {
	inC := func(large bool) string {
		switch {
		case p.LargeOnly && !large || p.Kind.Codec == api.Ignored:
			return absent
		case p.Kind.Codec == api.Handle && p.Kind.Set != "File": // which is a pointer in every ABI
			return handleSized
		case cType(p.Kind, large) == "int":
			return "4"
		}
		return "8"
	}
	fortran := func(form fortranForm) string {
		if !form.has(p) {
			return absent
		}
		return fmt.Sprint(cmp.Or(form.width(p.Kind), 8))
	}
	return []string{inC(false), inC(true), fortran(fortranForm{}), fortran(fortranForm{large: true})}
}

// isReference reports whether the frame holds the address of a parameter's one value.
func isReference(p api.Param) bool { return p.Kind.Codec != api.String && byAddress(p) }

// isObject reports whether the binding looks up the object of a parameter's one handle.
func isObject(p api.Param) bool {
	return p.Kind.Codec == api.Handle && !p.Array && p.Data == 0 && p.Mark != api.Out && p.Mark != api.Lazy
}

func traits(function *api.Function, p api.Param) string {
	fields := fmt.Sprintf("width: widths{%s}", strings.Join(widths(p), ", "))
	if use := sectionUse(function, p); use != "" {
		fields += ", section: " + use
	}
	if p.Kind.Set != "" {
		fields += ", set: set" + p.Kind.Set
	}
	switch {
	case p.Kind.Codec == api.String:
		fields += ", shape: text"
	case p.Array:
		fields += ", shape: array"
	case isReference(p):
		fields += ", shape: reference"
	case strings.HasSuffix(p.Kind.C, "*") || p.Kind.Codec == api.Status:
		fields += ", shape: address"
	}
	switch {
	case p.Kind.Codec == api.Length:
		fields += ", check: isLength"
	case isObject(p):
		fields += ", check: isObject"
	case p.Kind.Codec == api.Status && p.Mark != api.Out:
		fields += ", check: isStatus"
	}
	if p.Mark == api.Out && p.Kind.Codec == api.Handle && !p.Array {
		fields += ", fresh: true"
	}
	if p.Kind.Texts != "" {
		fields += ", several: true"
	}
	if p.Nullable {
		fields += ", nullable: true"
	}
	return fields
}
