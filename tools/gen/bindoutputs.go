package main

import (
	"cmp"
	"fmt"
	"strings"

	"dunlin/tools/api"
)

func (b *binder) output(i int, p api.Param) {
	switch {
	case p.Mark == api.Freed && p.Kind.Set == "Keyval":
		b.store = append(b.store, fmt.Sprintf("putInt(%s, int(%s.nulls[setKeyval]))", arg(i), language))
	case p.Mark == api.Freed && p.Kind.Codec == api.Handle && p.Kind.Set != "File":
		b.store = append(b.store, fmt.Sprintf("%s.putNull(set%s, %s)", language, p.Kind.Set, arg(i)))
	case p.Mark == api.Freed:
		b.store = append(b.store, b.byDescription("Null(%d)", i))
	case p.Mark != api.Out && p.Mark != api.InOut, p.Kind.Codec == api.Buffer:
	case p.Kind.Name == "resultlen":
		b.store = append(b.store, fmt.Sprintf("putInt(%s, c.lastString)", arg(i)))
	case p.Mark == api.InOut && p.Array && p.Kind.Set == "Request":
		first := "0"
		if p.Kind.Name == "candidate" {
			first = "c.passedOver"
		}
		b.store = append(b.store, fmt.Sprintf("%s.nullEnded(%s, %s, %s)", language, arg(i), first, variable(p.Name)))
	case p.Mark == api.InOut && p.Array: // the method changes the slice that it was given
		b.store = append(b.store, b.put(i, api.Param{Kind: p.Kind, Array: true}, variable(p.Name)))
	default:
		statement := b.put(i, p, result(p.Name))
		if b.function.Has("optional") && p.Kind.Name != "toolText" {
			statement = fmt.Sprintf("if %s != 0 {\n%s\n}", arg(i), statement)
		}
		if p.If != "" {
			statement = fmt.Sprintf("if %s {\n%s\n}", result(p.If), statement)
		}
		b.results, b.store = append(b.results, result(p.Name)), append(b.store, statement)
	}
}

// byDescription returns the call of an out method.
func (b *binder) byDescription(format string, args ...any) string {
	b.described = true
	return "c.out" + fmt.Sprintf(format, args...)
}

// directArrays names the functions of capi/bind's that store arrays, by kind.
var directArrays = map[string]string{
	"int": "putInts", "Rank": "c.putRanks", "bool": "putBools", "weights": "putWeights", "index": "c.putIndices",
}

// put returns the statement that stores one of the method's results.
func (b *binder) put(i int, p api.Param, value string) string {
	addr, set := arg(i), p.Kind.Set
	switch codec := p.Kind.Codec; {
	case codec == api.Status && p.Mark == api.InOut: // it is still in the ABI's numbering
		return fmt.Sprintf("c.status.store(uintptr(%s), %s)", addr, value)
	case codec == api.Status && p.Array:
		return fmt.Sprintf("if %s != frame.NoStatus {\nc.putStatuses(%s, %s)\n}", addr, addr, value)
	case codec == api.Status:
		return fmt.Sprintf("if %s != frame.NoStatus {\nc.putStatus(%s, %s)\n}", addr, addr, value)
	case codec == api.String:
		return b.byDescription("String(%d, %s, %s)", i, value, limit(p))
	case p.Array && directArrays[p.Kind.Name] != "":
		if p.Length != "" {
			value = fmt.Sprintf("%[1]s[:min(len(%[1]s), %s)]", value, limit(p))
		}
		return fmt.Sprintf("if values := %s; %s != 0 {\n%s(%[2]s, values)\n} else {\nc.refuseNull(%[4]d, len(values))\n}",
			value, addr, directArrays[p.Kind.Name], i)
	case p.Array:
		return b.byDescription("%sArray(%d, %s, %s)", arrayCodec(p), i, value, limit(p))
	case codec == api.Handle && set == "Request":
		return fmt.Sprintf("%s.putRequest(%s, %s)", language, addr, value)
	case codec == api.Handle && set == "File":
		return b.byDescription("ID(%d, %s.Handle())", i, value)
	case codec == api.Handle:
		return fmt.Sprintf("if id := %s.Handle(); id.Dynamic() {\n%[2]s.putAdded(set%[3]s, %[4]s, id)\n} else {\n%[2]s.putDefined(set%[3]s, %[4]s, id)\n}",
			value, language, set, addr)
	case codec == "Attribute":
		return fmt.Sprintf("store(uintptr(%s), %s, %s.view(%s, c.fortran()))", addr, width(p), language, value)
	case codec == "Int" && set == "":
		return fmt.Sprintf("putInt(%s, %s)", addr, value)
	case codec == "Int" && set == "Rank":
		return fmt.Sprintf("putInt(%s, int(c.ranks.fromCore(int32(%s))))", addr, value)
	case codec == "Int" && set == "Keyval":
		return fmt.Sprintf("putInt(%s, int(%s.fromCore(setKeyval, int64(%s))))", addr, language, value)
	case codec == "Int":
		return fmt.Sprintf("%s.putConstant(set%s, %s, %s)", language, set, addr, value)
	case codec == "Bool":
		return fmt.Sprintf("putBool(%s, %s)", addr, value)
	case codec == "Index":
		return fmt.Sprintf("putInt(%s, int(c.index(%s)))", addr, value)
	case codec == "Chosen":
		return fmt.Sprintf("putInt(%s, int(c.index(c.passedOver+%s)))", addr, value)
	case codec == "Pointer":
		return fmt.Sprintf("putWord(%s, int64(%s))", addr, value)
	case codec == "Count" && p.LargeOnly:
		return fmt.Sprintf("if c.form() {\nputWord(%s, %s)\n}", addr, value)
	case codec == "Count":
		return fmt.Sprintf("putCount(%s, %s, %s)", addr, width(p), value)
	}
	return b.byDescription("%s(%d, %s)", p.Kind.Codec, i, value)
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
		return fmt.Sprintf("c.abi.limits[%s] - 1", limitName(p.Length))
	}
	return variable(p.Length)
}
