package main

import (
	"cmp"
	"fmt"
	"strings"

	"dunlin/tools/api"
)

func refuseIf(condition string) string { return "if " + condition + " {\nreturn errRefused\n}" }

// check adds a statement, and the condition on which the call is then refused.
func (b *binder) check(statement, bad string) {
	b.checked = append(b.checked, statement, refuseIf(bad))
}

func (b *binder) checkReferences() {
	var null []string
	for i, p := range b.function.Params {
		switch {
		case !isReference(p) || p.Kind.Codec == api.Ignored || b.function.Has("optional"):
		case p.LargeOnly:
			null = append(null, "bool(c.form()) && "+arg(i)+" == 0")
		default:
			null = append(null, arg(i)+" == 0")
		}
	}
	if len(null) > 0 {
		b.checked = append(b.checked, refuseIf(strings.Join(null, " || ")))
	}
}

// data binds the { } group that starts at parameter i.
func (b *binder) data(i int) {
	params := b.function.Params
	var names, quoted []string
	for _, p := range params {
		if p.Data == params[i].Data {
			names, quoted = append(names, p.Name), append(quoted, fmt.Sprintf("%q", p.Name))
		}
	}
	list, data := "names"+api.CamelCase(strings.Join(names, "_")), fmt.Sprint("data", i)
	b.names[list], b.arguments = strings.Join(quoted, ", "), append(b.arguments, data)
	// The compiler would build a literal elsewhere and copy it, which stalls.
	switch {
	case len(names) == 3:
		b.early = append(b.early, "var "+data+" core.Data",
			fmt.Sprintf("%s.Type = c.id(%s)", data, arg(i+2)),
			fmt.Sprintf("%[1]s.Addr, %[1]s.Count, %[1]s.Names = uintptr(%s), %s, &%s", data, arg(i), arg(i+1), list),
			fmt.Sprintf("if %s < firstAddress {\nc.unusualData(%d, &%s)\n}", arg(i), i, data))
	case params[i+1].Array:
		b.buffer(i, params[i])
		types := fmt.Sprintf("%s.Type = c.id(%s)", data, arg(i+3))
		if params[i+3].Array {
			types = data + ".Types = " + coreArray(i+3, params[i+3])
		}
		b.late = append(b.late, "var "+data+" core.Blocks", types,
			fmt.Sprintf("%[1]s.Addr, %[1]s.Names = %s, &%s", data, variable(params[i].Name), list),
			data+".Counts = "+coreArray(i+1, params[i+1]), data+".Displs = "+coreArray(i+2, params[i+2]))
	default:
		b.describedInput(data, fmt.Sprintf("c.inPartitions(%d, &%s)", i, list))
	}
}

// coreArray returns the expression for an array that the core reads itself.
func coreArray(i int, p api.Param) string {
	fields := fmt.Sprintf("Addr: uintptr(%s), Width: %s", arg(i), width(p))
	if p.Kind.Set != "" {
		fields += fmt.Sprintf(", Translate: %s.translators[set%s]", language, p.Kind.Set)
	}
	return "core.Array{" + fields + "}"
}

func (b *binder) buffer(i int, p api.Param) {
	name := variable(p.Name)
	b.early = append(b.early, fmt.Sprintf("%s := uintptr(%s)\nif %s < firstAddress {\n%s = c.unusualBuffer(%d)\n%s\n}",
		name, arg(i), arg(i), name, i, refuseIf("c.err != nil")))
}

func (b *binder) input(i int, p api.Param) {
	if p.Mark == api.Out && p.Kind.Codec != api.Buffer {
		return
	}
	name := variable(p.Name)
	if i < b.function.Shared { // any other is checked, but of no use to the method
		b.arguments = append(b.arguments, name)
	}
	define := func(group *[]string, format string, args ...any) {
		*group = append(*group, name+" := "+fmt.Sprintf(format, args...))
	}
	set, codec := p.Kind.Set, p.Kind.Codec
	byValue := !p.Array && !isReference(p) && !p.LargeOnly
	switch {
	case codec == api.Buffer && set == "Address":
		b.buffer(i, p)
	case isObject(p) && set == "Request":
		b.request(i, p)
	case isObject(p) && set != "File":
		b.object(i, p)
	case codec == api.Handle && byValue && p.Mark == api.Lazy:
		define(&b.late, "c.id(%s)", arg(i))
	case set == "Request" && p.Array:
		b.check(fmt.Sprintf("%s := c.%sArray(%d, %s, %t)", name, strings.ToLower(arrayCodec(p)), i, variable(p.Length), p.Nullable), "c.err != nil")
	case p.Array && p.Length == "" && p.Mark != api.Lazy && codec != api.String:
		define(&b.late, "%s", coreArray(i, p))
	case codec == api.Status:
		b.checked = append(b.checked, refuseIf(arg(i)+" == frame.NoStatus"))
		define(&b.checked, "c.status.load(uintptr(%s))", arg(i))
	case codec == "Count" && isReference(p) && !p.LargeOnly:
		define(&b.late, "mem.Integer(uintptr(%s), %s)", arg(i), width(p))
	case !byValue:
		b.describedInput(name, reader(i, p))
	case codec == "Count":
		define(&b.late, "%s", arg(i))
	case codec == "Bool":
		define(&b.late, "%s != 0", arg(i))
	case codec == "Bits":
		define(&b.early, "c.bits(set%s, %s)", set, arg(i))
	case codec != "Int":
		b.describedInput(name, reader(i, p))
	case set == "":
		define(&b.late, "int(%s)", arg(i))
	case set == "Rank", set == "Tag":
		define(&b.late, "c.%ss.toCore(%s)", strings.ToLower(set), arg(i))
	default:
		define(&b.early, "c.constant(set%s, %s)", set, arg(i))
	}
}

func (b *binder) describedInput(name, value string) {
	b.described = true
	b.check(name+" := "+value, "c.err != nil")
}

// object looks up a handle's object.
func (b *binder) object(i int, p api.Param) {
	name, set, id := variable(p.Name), p.Kind.Set, fmt.Sprintf("c.id(%s)", arg(i))
	if isReference(p) {
		id = fmt.Sprintf("%s.handleAt(set%s, %s)", language, set, arg(i))
	} else if set == "Comm" {
		id = fmt.Sprintf("c.commID(%s)", arg(i))
	}
	bad := name + " == nil"
	if p.Nullable {
		b.checked = append(b.checked, fmt.Sprintf("id%d := %s", i, id))
		id = fmt.Sprint("id", i)
		bad += fmt.Sprintf(" && %s != std.%s_NULL", id, strings.ToUpper(set))
	}
	if set == "Comm" && !b.function.IsLocal() {
		if bad += " || "; p.Nullable {
			bad += name + " != nil && "
		}
		bad += "!" + name + ".Usable()"
	}
	b.check(fmt.Sprintf("%s := p.%ss.Get(%s)", name, set, id), bad)
	if p.Mark == api.Freed && (set == "Comm" || set == "Win") {
		b.checked = append(b.checked, fmt.Sprintf("c.raiseOn%s(%s)", set, name))
	}
}

// request is object for the kind whose handles are in variables on every common path.
func (b *binder) request(i int, p api.Param) {
	name, dialect, value := variable(p.Name), "c.dialects[frame.C]", arg(i)
	if isReference(p) {
		dialect, value = language, fmt.Sprint("value", i)
		b.checked = append(b.checked, fmt.Sprintf("%s := %s.valueAt(%s)", value, dialect, arg(i)))
	}
	bad := fmt.Sprintf("%s == nil || !%s.Live()", name, name)
	if p.Nullable {
		bad = fmt.Sprintf("(%s) && %s != %s.nulls[setRequest]", bad, value, dialect)
	}
	b.check(fmt.Sprintf("%s := p.Requests.Get(%s.requestID(%s))", name, dialect, value), bad)
}

// reader returns the call of the method that reads a parameter by its description.
func reader(i int, p api.Param) string {
	codec := string(p.Kind.Codec)
	if p.Kind.Codec == api.Handle {
		codec = cmp.Or(p.Kind.Reader, p.Kind.Set)
	} else if checked, ok := strings.CutPrefix(p.Kind.Name, "info"); ok {
		codec = checked
	} else if p.Kind.Reader != "" {
		codec = p.Kind.Reader
	}
	switch {
	case p.Mark == api.Lazy && p.Array:
		return fmt.Sprintf("laterArray(c, c.in%sArray, %d)", codec, i)
	case p.Mark == api.Lazy:
		return fmt.Sprintf("later(c, c.in%s, %d)", codec, i)
	case p.Array:
		return fmt.Sprintf("c.in%sArray(%d, %s)", codec, i, variable(p.Length))
	}
	return fmt.Sprintf("c.in%s(%d)", codec, i)
}
