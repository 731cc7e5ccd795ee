package main

import (
	"fmt"
	"slices"
	"strings"

	"modernc.org/cc/v4"
)

// record is a struct or a union.
type record interface {
	NumFields() int
	FieldByIndex(int) *cc.Field
}

// describeType spells out what a type means to the machine. Qualifiers, typedefs, tags and
// parameters' names are left out, and long is the same as long long. within holds the fields that
// are being described, since a struct may point to its own kind.
func describeType(t cc.Type, within ...*cc.Field) string {
	switch t := t.(type) {
	case *cc.PointerType:
		return "*" + describeType(t.Elem(), within...)
	case *cc.ArrayType:
		return fmt.Sprintf("[%d]%s", t.Len(), describeType(t.Elem(), within...))
	case *cc.FunctionType:
		return describeFunction(t, within)
	case *cc.StructType, *cc.UnionType:
		return describeRecord(t, within)
	case *cc.EnumType:
		return fmt.Sprint("int", 8*t.Size())
	}
	switch {
	case cc.IsSignedInteger(t):
		return fmt.Sprint("int", 8*t.Size())
	case cc.IsIntegerType(t):
		return fmt.Sprint("uint", 8*t.Size())
	}
	return t.Kind().String()
}

func describeFunction(t *cc.FunctionType, within []*cc.Field) string {
	var parameters []string
	for _, parameter := range t.Parameters() {
		if parameter.Type().Kind() != cc.Void {
			parameters = append(parameters, describeType(parameter.Type().Decay(), within...))
		}
	}
	if t.IsVariadic() {
		parameters = append(parameters, "...")
	}
	return fmt.Sprintf("func(%s) %s", strings.Join(parameters, ", "), describeType(t.Result(), within...))
}

func describeRecord(t cc.Type, within []*cc.Field) string {
	if t.IsIncomplete() {
		return "opaque"
	}
	var fields []string
	for i := range t.(record).NumFields() {
		field := t.(record).FieldByIndex(i)
		if slices.Contains(within, field) {
			return "itself"
		}
		text := fmt.Sprintf("%s %s at %d", field.Name(), describeType(field.Type(), append(within, field)...), field.Offset())
		if field.IsBitfield() {
			text += fmt.Sprintf(" bits %d+%d", field.OffsetBits(), field.ValueBits())
		}
		fields = append(fields, text)
	}
	return fmt.Sprintf("{%s; size %d, alignment %d}", strings.Join(fields, "; "), t.Size(), t.Align())
}
