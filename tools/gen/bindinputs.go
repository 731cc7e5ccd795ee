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
		b.early = append(b.early, "var "+data+" args.Data",
			fmt.Sprintf("%s.Type = c.id(%s)", data, arg(i+2)),
			fmt.Sprintf("%[1]s.Addr, %[1]s.Count, %[1]s.Names = uintptr(%s), %s, &%s", data, arg(i), arg(i+1), list),
			fmt.Sprintf("if %s < mem.FirstAddress {\nc.unusualData(%d, &%s)\n}", arg(i), i, data))
	case params[i+1].Array:
		b.buffer(i, params[i])
		types := fmt.Sprintf("%s.Type = c.id(%s)", data, arg(i+3))
		if params[i+3].Array {
			types = data + ".Types = " + coreArray(i+3, params[i+3])
		}
		b.late = append(b.late, "var "+data+" args.Blocks", types,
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
	return "args.Array{" + fields + "}"
}

func (b *binder) buffer(i int, p api.Param) {
	name := variable(p.Name)
	b.early = append(b.early, fmt.Sprintf("%s := uintptr(%s)\nif %s < mem.FirstAddress {\n%s = c.unusualBuffer(%d)\n%s\n}",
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
	case set == "Keyval" && isReference(p):
		define(&b.checked, "int(%[1]s.toCore(setKeyval, mem.Integer(uintptr(%[2]s), 4)))", language, arg(i))
	case !byValue:
		b.describedInput(name, reader(i, p))
	case codec == "Count":
		define(&b.late, "%s", arg(i))
	case codec == "Bool":
		define(&b.late, "%s != 0", arg(i))
	case codec == "Attribute":
		define(&b.late, "newValue(%s, c.fortran())", arg(i))
	case codec == "Bits":
		define(&b.early, "c.bits(set%s, %s)", set, arg(i))
	case codec != "Int":
		b.describedInput(name, reader(i, p))
	case set == "":
		define(&b.late, "int(%s)", arg(i))
	case set == "Rank", set == "Tag":
		define(&b.late, "c.%ss.toCore(%s)", strings.ToLower(set), arg(i))
	case set == "Keyval":
		define(&b.early, "c.keyval(%s)", arg(i))
	default:
		define(&b.early, "c.constant(set%s, %s)", set, arg(i))
	}
}

func (b *binder) describedInput(name, value string) {
	b.described = true
	b.check(name+" := "+value, "c.err != nil")
}

// object looks up a handle's object, in the shortest way for the handles that its kind commonly has.
func (b *binder) object(i int, p api.Param) {
	name, set, value, dialect := variable(p.Name), p.Kind.Set, arg(i), "c.dialects[frame.C]"
	table, added := "p.Objects."+set+"s", value+"-c.offset"
	if set == "Request" {
		table = "p.Requests"
	}
	if isReference(p) {
		value, dialect = fmt.Sprint("value", i), language
		added = fmt.Sprintf("%s.addedID(set%s, %s)", dialect, set, value)
		b.checked = append(b.checked, fmt.Sprintf("%s := %s.valueAt(%s)", value, dialect, arg(i)))
	}
	find := fmt.Sprintf("%s := %s.Added(%s)", name, table, added)
	switch {
	case set == "Request", set == "Win", set == "Session": // only the null one is predefined
	case isReference(p):
		find += fmt.Sprintf("\nif %[1]s == nil {\n%[1]s = %s.Defined(handle.ID(%s.toCore(set%s, %s)))\n}", name, table, dialect, set, value)
	case set == "Group":
		find += fmt.Sprintf("\nif %[1]s == nil {\n%[1]s = %s.Defined(c.id(%s))\n}", name, table, value)
	case set == "Comm":
		find = fmt.Sprintf("var %[1]s *object.Comm\nswitch %s {\ncase c.world:\n%[1]s = p.Objects.Comms.Defined(std.COMM_WORLD)\n"+
			"case c.self:\n%[1]s = p.Objects.Comms.Defined(std.COMM_SELF)\ndefault:\n%[1]s = p.Objects.Comms.Added(%[3]s)\n}", name, value, added)
	default:
		find = fmt.Sprintf("%s := %s.Get(c.id(%s))", name, table, value)
	}
	bad := name + " == nil"
	if set == "Comm" && !b.function.IsLocal() {
		bad += " || !" + name + ".Usable()"
	}
	if p.Nullable {
		bad = fmt.Sprintf("(%s) && %s != %s.nulls[set%s]", bad, value, dialect, set)
	}
	b.check(find, bad)
	if p.Mark == api.Freed && (set == "Comm" || set == "Win") {
		b.checked = append(b.checked, fmt.Sprintf("c.raiseOn%s(%s)", set, name))
	}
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
