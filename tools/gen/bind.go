package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dunlin/tools/api"
)

// bindings writes the Go side of every call: decode the arguments, run the method, store the results.
func bindings(table *api.API, methods methods) *file {
	f := newGoFile("capi/bind/calls_gen.go", "bind")
	f.line("import \"dunlin/core\"\n\nvar functions = [...]function{")
	for _, function := range coreFunctionsInC(table) {
		f.line("{name: \"MPI_%s\", run: (*call).%s, anytime: %t, query: %t, local: %t, params: []param{", function.Name,
			runName(function), function.Has("anytime") || function.Has("tool"), function.Has("query") || function.Has("tool"), function.IsLocal())
		for _, p := range function.Params {
			f.line("%s,", describe(function, p))
		}
		if function.Has("tool") {
			f.line("}, tool: true, optional: %t},", function.Has("optional"))
		} else {
			f.line("}},")
		}
	}
	f.line("}")
	names := map[string]string{}
	for _, function := range coreFunctionsInC(table) {
		(&binder{function: function, names: names, methods: methods}).write(f)
	}
	f.line("\nvar (")
	for _, variable := range slices.Sorted(maps.Keys(names)) {
		f.line("%s = core.Names{%s}", variable, names[variable])
	}
	f.line(")")
	return f
}

func runName(function *api.Function) string { return "mpi" + api.CamelCase(function.Name) }

func describe(function *api.Function, p api.Param) string {
	width := func(large bool) string {
		switch {
		case p.LargeOnly && !large || p.Kind.Codec == api.Ignored:
			return "absent"
		case p.Kind.Codec == api.Handle && p.Kind.Set != "File": // which is a pointer in every ABI
			return "handleSized"
		case cType(p.Kind, large) == "int":
			return "4"
		}
		return "8"
	}
	fortran := func(form fortranForm) string {
		if !form.has(p) {
			return "absent"
		}
		return fmt.Sprint(cmp.Or(form.width(p.Kind), 8))
	}
	fields := fmt.Sprintf("name: %q, width: widths{%s, %s, %s, %s}", p.Name, width(false), width(true),
		fortran(fortranForm{}), fortran(fortranForm{large: true}))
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
	case byAddress(p):
		fields += ", shape: reference"
	case strings.HasSuffix(p.Kind.C, "*") || p.Kind.Codec == api.Status:
		fields += ", shape: address"
	}
	if p.Mark == api.Out && p.Kind.Codec == api.Handle && !p.Array {
		fields += ", fresh: true"
	}
	if p.Nullable {
		fields += ", nullable: true"
	}
	return "{" + fields + "}"
}

// A binder collects the statements of one function's binding.
type binder struct {
	function *api.Function
	names    map[string]string
	methods  methods

	decode, arguments, results, store []string
}

func (b *binder) write(f *file) {
	if b.function.Has("form") {
		b.arguments = append(b.arguments, "c.form()")
	}
	if b.function.Has("files") {
		b.decode = append(b.decode, "c.raiseOn(nil)")
	}
	params := b.function.Params
	for i, p := range params {
		if p.Kind.Codec == api.Length {
			b.decode = append(b.decode, fmt.Sprintf("%s := c.inLength(%d)", variable(p.Name), i))
		}
	}
	for i, p := range params {
		switch {
		case p.Kind.Codec == api.Length, p.Kind.Codec == api.Ignored:
		case p.Data == 0:
			b.input(i, p)
			b.output(i, p)
		case i == 0 || params[i-1].Data != p.Data:
			b.data(i)
		}
	}
	f.line("\nfunc (c *call) %s() error {", runName(b.function))
	if b.function.Has("tool") && !b.function.Has("anytime") {
		f.line("if err := c.process.CheckTool(); err != nil {\nreturn err\n}")
	}
	if len(b.decode) > 0 || b.function.Has("tool") {
		f.line("%s\nif c.err != nil {\nreturn c.err\n}", strings.Join(b.decode, "\n"))
	}
	method := b.call(b.function.Method)
	if b.function.Form != api.Plain {
		step := map[api.Form]string{api.Blocking: "Perform", api.Immediate: "Begin", api.Persistent: "Keep"}[b.function.Form]
		copies := b.function.Has("hints") && hasBuffer(b.function)
		if len(b.results) == 0 {
			b.results = []string{"_"}
		}
		_, direct := b.methods[step+b.function.Method]
		if direct && copies { // only a request can hold the copies of array sections
			f.line("if c.copies == nil {")
			b.finish(f, b.call(step+b.function.Method), ":=")
		} else if direct {
			b.finish(f, b.call(step+b.function.Method), ":=")
			return
		}
		f.line("operation, err := %s\nif err != nil {\nreturn err\n}", method)
		if copies {
			f.line("c.handOver(operation)")
		}
		method = "c.process." + step + "(operation)"
	}
	assign := ":="
	if slices.Equal(b.results, []string{"_"}) {
		assign = "="
	}
	b.finish(f, method, assign)
}

// call returns the call of a method, which may take message data by address.
func (b *binder) call(method string) string {
	arguments := slices.Clone(b.arguments)
	for i, isPointer := range b.methods[method] {
		if i < len(arguments) && isPointer && strings.HasPrefix(arguments[i], "data") {
			arguments[i] = "&" + arguments[i]
		}
	}
	return fmt.Sprintf("c.process.%s(%s)", method, strings.Join(arguments, ", "))
}

// finish writes the method's call, the stores of its results, and the end of the block.
func (b *binder) finish(f *file, method, assign string) {
	f.line("%s %s %s", strings.Join(append(b.results, "err"), ", "), assign, method)
	if len(b.store) > 0 && !b.function.Has("completes") && b.function.Form != api.Blocking {
		f.line("if err != nil {\nreturn err\n}")
	}
	f.line("%s\n}", strings.Join(append(b.store, "return err"), "\n"))
}

func variable(name string) string { return "in" + api.CamelCase(name) }

func result(name string) string { return "out" + api.CamelCase(name) }

// data binds the { } group that starts at parameter i.
func (b *binder) data(i int) {
	var names, quoted []string
	for _, p := range b.function.Params {
		if p.Data == b.function.Params[i].Data {
			names, quoted = append(names, p.Name), append(quoted, fmt.Sprintf("%q", p.Name))
		}
	}
	list, decoder := "names"+api.CamelCase(strings.Join(names, "_")), "inData"
	if len(names) == 4 && b.function.Params[i+1].Array {
		decoder = "inBlocks"
	} else if len(names) == 4 {
		decoder = "inPartitions"
	}
	b.names[list] = strings.Join(quoted, ", ")
	b.decode = append(b.decode, fmt.Sprintf("data%d := c.%s(%d, &%s)", i, decoder, i, list))
	b.arguments = append(b.arguments, fmt.Sprintf("data%d", i))
}

func (b *binder) input(i int, p api.Param) {
	if p.Mark == api.Out && p.Kind.Codec != api.Buffer {
		return
	}
	codec := string(p.Kind.Codec)
	if p.Kind.Codec == api.Handle {
		codec = cmp.Or(p.Kind.Reader, p.Kind.Set)
	} else if checked, ok := strings.CutPrefix(p.Kind.Name, "info"); ok {
		codec = checked
	} else if p.Kind.Reader != "" {
		codec = p.Kind.Reader
	}
	var value string
	switch {
	case p.Mark == api.Lazy && p.Array:
		value = fmt.Sprintf("laterArray(c, c.in%sArray, %d)", codec, i)
	case p.Mark == api.Lazy && p.Kind.Codec != api.Handle:
		value = fmt.Sprintf("later(c, c.in%s, %d)", codec, i)
	case p.Mark == api.Lazy:
		value = fmt.Sprintf("c.inID(%d)", i)
	case p.Array && p.Length == "":
		value = fmt.Sprintf("c.inArray(%d)", i)
	case p.Array:
		value = fmt.Sprintf("c.in%sArray(%d, %s)", codec, i, variable(p.Length))
	default:
		value = fmt.Sprintf("c.in%s(%d)", codec, i)
	}
	if i >= b.function.Shared { // checked, but of no use to the method
		b.decode = append(b.decode, value)
		return
	}
	b.decode = append(b.decode, variable(p.Name)+" := "+value)
	b.arguments = append(b.arguments, variable(p.Name))
}

func (b *binder) output(i int, p api.Param) {
	value := result(p.Name)
	var statement string
	switch {
	case p.Mark == api.Freed:
		b.store = append(b.store, fmt.Sprintf("c.outNull(%d)", i))
		return
	case p.Mark != api.Out && p.Mark != api.InOut, p.Kind.Codec == api.Buffer:
		return
	case p.Kind.Name == "resultlen":
		b.store = append(b.store, fmt.Sprintf("c.outResultlen(%d)", i))
		return
	case p.Mark == api.InOut && p.Array: // the method changes the slice that it was given
		b.store = append(b.store, fmt.Sprintf("c.out%sArray(%d, %s, unlimited)", arrayCodec(p), i, variable(p.Name)))
		return
	case p.Kind.Codec == api.String:
		statement = fmt.Sprintf("c.outString(%d, %s, %s)", i, value, limit(p))
	case p.Array:
		statement = fmt.Sprintf("c.out%sArray(%d, %s, %s)", arrayCodec(p), i, value, limit(p))
	case p.Kind.Codec == api.Handle:
		statement = fmt.Sprintf("c.outID(%d, %s.Handle())", i, value)
	default:
		statement = fmt.Sprintf("c.out%s(%d, %s)", p.Kind.Codec, i, value)
	}
	if b.function.Has("optional") && p.Kind.Name != "toolText" {
		statement = fmt.Sprintf("if c.address(%d) != 0 {\n%s\n}", i, statement)
	}
	if p.If != "" {
		statement = fmt.Sprintf("if %s {\n%s\n}", result(p.If), statement)
	}
	b.results, b.store = append(b.results, value), append(b.store, statement)
}

func arrayCodec(p api.Param) string {
	if p.Kind.Codec == api.Handle {
		return cmp.Or(p.Kind.Reader, p.Kind.Set)
	}
	return string(p.Kind.Codec)
}

// limit returns the most elements or characters that an output has room for.
func limit(p api.Param) string {
	switch p.Length {
	case "":
		return "unlimited"
	case strings.ToUpper(p.Length):
		return fmt.Sprintf("c.abi.limit(%q) - 1", p.Length)
	}
	return variable(p.Length)
}
