package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dunlin/tools/api"
)

// bindings writes the Go side of every call: decode the arguments, run the method, store the results.
func bindings(table *api.API, methods methods) *file {
	f := newGoFile("capi/bind/calls_gen.go", "bind")
	f.line("import (\n\"math\"\n\n\"dunlin/capi/frame\"\n\"dunlin/core\"\n\"dunlin/core/args\"\n\"dunlin/core/handle\"\n" +
		"\"dunlin/core/object\"\n\"dunlin/core/request\"\n\"dunlin/core/std\"\n\"dunlin/fabric/sys/mem\"\n")
	f.line("// Go inlines a method only where its package is imported.")
	for _, folder := range methods.folders() {
		if folder != "core" && folder != "core/request" {
			f.line("_ %q", "dunlin/"+folder)
		}
	}
	f.line(")\n\nvar runners = [...]runner{")
	for _, function := range coreFunctionsInC(table) {
		f.line("(*call).%s,", runName(function))
	}
	f.line("}")
	names := map[string]string{}
	for _, function := range coreFunctionsInC(table) {
		(&binder{function: function, names: names, methods: methods}).write(f)
	}
	f.line("\nvar (")
	for _, variable := range slices.Sorted(maps.Keys(names)) {
		f.line("%s = args.Names{%s}", variable, names[variable])
	}
	f.line(")")
	return f
}

func runName(function *api.Function) string { return "mpi" + api.CamelCase(function.Name) }

// A binder collects the statements of one function's binding.
type binder struct {
	function *api.Function
	names    map[string]string
	methods  methods

	// Inputs are read in three groups, since a call makes the compiler spill every value that is live: first those
	// that may need a call, then those that are checked, in the order of capi/bind's checkArguments, and then the rest.
	early, checked, late []string
	// described is set if a statement looks its parameter up in the function's description.
	described bool

	arguments, results, store []string
}

func (b *binder) write(f *file) {
	if b.function.Has("form") {
		b.arguments = append(b.arguments, "c.form()")
	}
	b.checkReferences()
	params := b.function.Params
	for i, p := range params {
		if p.Kind.Codec == api.Length {
			b.check(fmt.Sprintf("%s := int(%s)", variable(p.Name), arg(i)), fmt.Sprintf("uint(%s) > math.MaxInt32", variable(p.Name)))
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
	f.line("\nfunc (c *call) %s(f *frame.Call, p *core.Process) error {", runName(b.function))
	if b.function.Has("tool") && !b.function.Has("anytime") {
		f.line("if err := p.Tool.CheckTool(); err != nil {\nreturn err\n}")
	}
	if b.described {
		f.line("c.prepare()")
	}
	inputs := slices.Concat(b.early, b.checked, b.late)
	declared := declareLanguage(inputs)
	if len(declared) == len(inputs) {
		b.store = declareLanguage(b.store)
	}
	for _, statement := range declared {
		f.line("%s", statement)
	}
	b.run(f)
}

// run writes the rest of the function, from the call of its method on.
func (b *binder) run(f *file) {
	method := b.call(b.function.Method)
	if b.function.Form != api.Plain {
		step := map[api.Form]string{api.Blocking: "Perform", api.Immediate: "Begin", api.Persistent: "Keep"}[b.function.Form]
		copies := b.function.Has("hints") && hasBuffer(b.function)
		if len(b.results) == 0 {
			b.results = []string{"_"}
		}
		_, direct := b.methods[step+b.function.Method]
		if direct && b.function.Form == api.Blocking && len(b.store) > 0 {
			b.store = slices.Insert(b.store, 0, "if err != nil && request.Refused(err) {\nreturn err\n}")
		}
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
		method = "p.Requests." + step + "(operation)"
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
	for i, isPointer := range b.methods[method].pointers {
		if i < len(arguments) && isPointer && strings.HasPrefix(arguments[i], "data") {
			arguments[i] = "&" + arguments[i]
		}
	}
	return fmt.Sprintf("p.%s(%s)", b.methods[method].selector, strings.Join(arguments, ", "))
}

// finish writes the method's call, the stores of its results, and the end of the block.
func (b *binder) finish(f *file, method, assign string) {
	f.line("%s %s %s", strings.Join(append(b.results, "err"), ", "), assign, method)
	if len(b.store) > 0 && !b.function.Has("completes") && b.function.Form != api.Blocking {
		f.line("if err != nil {\nreturn err\n}")
	}
	f.line("%s\n}", strings.Join(append(b.store, "return err"), "\n"))
}

func arg(i int) string { return fmt.Sprintf("f.Args[%d]", i) }

func variable(name string) string { return "in" + api.CamelCase(name) }

func result(name string) string { return "out" + api.CamelCase(name) }

// language is the variable for the dialect of the caller's language.
const language = "language"

// declareLanguage puts that variable in front of the first statement that uses it.
func declareLanguage(statements []string) []string {
	if i := slices.IndexFunc(statements, func(s string) bool { return strings.Contains(s, language+".") }); i >= 0 {
		return slices.Insert(statements, i, language+" := c.language(f)")
	}
	return statements
}

// width returns the expression for the bytes of one value of a parameter that every binding has.
func width(p api.Param) string {
	if p.Kind.Codec == api.Handle {
		return language + ".handleSize"
	}
	var wide, narrow int
	for binding, bytes := range widths(p) {
		switch bytes {
		case "8":
			wide |= 1 << binding
		case "4":
			narrow |= 1 << binding
		}
	}
	switch {
	case wide == 0:
		return "4"
	case narrow == 0:
		return "8"
	}
	return fmt.Sprintf("widthIn(f, %#04b)", wide)
}
