package api

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Mark says which way a parameter goes. functions.txt explains them.
type Mark string

// The marks.
const (
	In        Mark = ""
	Out       Mark = ">"
	InOut     Mark = "="
	Freed     Mark = "!"
	ByAddress Mark = "*"
	Lazy      Mark = "~"
)

// A Param is one parameter of a function.
type Param struct {
	Name      string
	Kind      Kind
	Mark      Mark
	Array     bool
	Length    string // a parameter or a constant, or "" if the method knows
	Nullable  bool
	If        string // the flag that says whether there is a result
	LargeOnly bool
	Data      int // which { } group it is in, from 1
}

// A Form is one of the ways to run an operation.
type Form int

// The forms.
const (
	Plain Form = iota // not an operation
	Blocking
	Immediate
	Persistent
)

// A Function is one MPI function, with its large-count form.
type Function struct {
	Name    string // without MPI_
	Section string
	Params  []Param
	Method  string
	Form    Form
	Shared  int // how many of Params go to an operation's method
	Returns *Kind
	Options map[string]string
}

// Has reports whether the function's row has an option.
func (f *Function) Has(option string) bool {
	_, ok := f.Options[option]
	return ok
}

// IsLocal reports whether the function needs nothing outside the calling thread.
func (f *Function) IsLocal() bool { return f.Has("local") || f.Has("query") && !f.Has("joins") }

// HasLarge reports whether the function has a large-count form.
func (f *Function) HasLarge() bool {
	return slices.ContainsFunc(f.Params, func(p Param) bool { return p.Kind.Large != "" })
}

var (
	paramSyntax = regexp.MustCompile(`^(\{?)([>=!*~]?)(\w+)(?::(\w+))?(\[(\w*)\])?(\?(\w*))?(@large)?(\}?)$`)
	options     = strings.Fields("anytime query local joins files completes operation immediate persistent hints form method front returns only tool optional legacy removed")
)

type functionParser struct {
	sets    []Set
	kindOf  map[string]string // by parameter name
	section string
}

// ParseFunctions reads a table in the format of functions.txt.
func ParseFunctions(text string, sets []Set) ([]Function, error) {
	parser := functionParser{sets: sets, kindOf: map[string]string{}}
	var functions []Function
	for number, line := range tableLines(text) {
		if fields := strings.Fields(line); fields[0] == "names" && len(fields) > 2 {
			for _, name := range fields[2:] {
				parser.kindOf[name] = fields[1]
			}
			continue
		}
		if strings.HasPrefix(line, "[") {
			parser.section = strings.Trim(line, "[]")
			continue
		}
		forms, err := parser.row(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		functions = append(functions, forms...)
	}
	return functions, nil
}

func (parser functionParser) row(line string) ([]Function, error) {
	signature, optionText, _ := strings.Cut(line, "|")
	fields := strings.Fields(signature)
	if len(fields) == 0 {
		return nil, fmt.Errorf("no function name")
	}
	f := Function{Name: fields[0], Section: parser.section, Options: map[string]string{}}
	for _, option := range strings.Fields(optionText) {
		name, value, _ := strings.Cut(option, "=")
		if !slices.Contains(options, name) {
			return nil, fmt.Errorf("unknown option %q", name)
		}
		f.Options[name] = value
	}
	var err error
	if f.Params, err = parser.params(fields[1:]); err != nil {
		return nil, err
	}
	if f.Method = f.Options["method"]; f.Method == "" {
		f.Method = CamelCase(f.Name)
	}
	if name := f.Options["returns"]; name != "" {
		kind, ok := kindNamed(name, parser.sets)
		if !ok {
			return nil, fmt.Errorf("unknown kind %q", name)
		}
		f.Returns = &kind
	}
	return parser.forms(f)
}

func (parser functionParser) params(fields []string) ([]Param, error) {
	var params []Param
	groups, group := 0, 0
	for _, field := range fields {
		m := paramSyntax.FindStringSubmatch(field)
		if m == nil {
			return nil, fmt.Errorf("cannot read the parameter %q", field)
		}
		if m[1] == "{" {
			groups++
			group = groups
		}
		if m[4] == "" {
			m[4] = parser.kindOf[m[3]]
		}
		kind, ok := kindNamed(m[4], parser.sets)
		if !ok {
			return nil, fmt.Errorf("%q has no known kind: write name:kind, with a kind from kinds.go such as int", field)
		}
		params = append(params, Param{
			Name: m[3], Kind: kind, Mark: Mark(m[2]), Array: m[5] != "", Length: m[6],
			Nullable: m[7] == "?", If: m[8], LargeOnly: m[9] != "", Data: group,
		})
		if m[10] == "}" {
			group = 0
		}
	}
	return params, nil
}

// forms expands an operation into its blocking, nonblocking and persistent functions.
func (parser functionParser) forms(f Function) ([]Function, error) {
	f.Shared = len(f.Params)
	if !f.Has("operation") {
		return []Function{f}, nil
	}
	f.Form = Blocking
	if f.Shared > 0 && f.Params[f.Shared-1].Kind.Codec == Status {
		f.Shared--
	}
	extra, err := parser.params([]string{"info:Info?", ">request:Request"})
	if err != nil {
		return nil, err
	}
	forms := []Function{f}
	add := func(name string, form Form, extra []Param) {
		g := f
		g.Name, g.Form, g.Params = name, form, slices.Concat(f.Params[:f.Shared], extra)
		forms = append(forms, g)
	}
	if f.Has("immediate") {
		add(cmp.Or(f.Options["immediate"], "I"+strings.ToLower(f.Name)), Immediate, extra[1:])
	}
	if f.Has("hints") {
		add(f.Name+"_init", Persistent, extra)
	} else if f.Has("persistent") {
		add(f.Name+"_init", Persistent, extra[1:])
	}
	return forms, nil
}

// CamelCase turns Type_create_struct into TypeCreateStruct.
func CamelCase(name string) string {
	var camel strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' }) {
		camel.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return camel.String()
}
