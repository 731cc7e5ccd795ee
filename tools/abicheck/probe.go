package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"modernc.org/cc/v4"
)

const probePrefix = "abicheck_probe_"

// meanings describes those of the names that the header has. Two descriptions are equal when a
// program that was compiled with one works with the other. It compiles a use of each name, since
// any of them may be a macro, which means nothing until it is used.
func (h *header) meanings(names map[string]kind) (map[string]string, error) {
	var code strings.Builder
	for name, wanted := range names {
		switch k := h.kindOf(name); {
		case k == absent, (k == macroFunction) != (wanted == macroFunction):
		case wanted == typeName:
			fmt.Fprintf(&code, "typedef %s %s%[1]s;\n", name, probePrefix)
		case wanted == macroFunction:
			samples := slices.Repeat([]string{"12345"}, h.ast.Macros[name].MinArgs)
			fmt.Fprintf(&code, "void %s%s(void) { %[2]s(%s); }\n", probePrefix, name, strings.Join(samples, ", "))
		default:
			fmt.Fprintf(&code, "void %s%s(void) { %[2]s; }\n", probePrefix, name)
		}
	}
	ast, err := h.translate(code.String())
	if err != nil {
		return nil, fmt.Errorf("using the names in %s: %w", h.path, err)
	}
	return h.readProbes(ast)
}

func (h *header) readProbes(ast *cc.AST) (meanings map[string]string, err error) {
	meanings = map[string]string{}
	for probe, nodes := range ast.Scope.Nodes {
		if name, ok := strings.CutPrefix(probe, probePrefix); ok && nodes[0].(*cc.Declarator).IsTypename() {
			meanings[name] = describeType(nodes[0].(*cc.Declarator).Type().Undecay())
		}
	}
	for unit := ast.TranslationUnit; unit != nil; unit = unit.TranslationUnit {
		probe := unit.ExternalDeclaration.FunctionDefinition
		if probe == nil {
			continue
		}
		if name, ok := strings.CutPrefix(probe.Declarator.Name(), probePrefix); ok {
			if meanings[name], err = h.describeValue(lastExpression(probe.CompoundStatement)); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", h.path, name, err)
			}
		}
	}
	return meanings, nil
}

// lastExpression skips the declaration of __func__ that the parser puts first.
func lastExpression(body *cc.CompoundStatement) cc.ExpressionNode {
	items := body.BlockItemList
	for items.BlockItemList != nil {
		items = items.BlockItemList
	}
	if statement := items.BlockItem.Statement; statement != nil && statement.ExpressionStatement != nil {
		return statement.ExpressionStatement.ExpressionList
	}
	return nil
}

func (h *header) describeValue(expression cc.ExpressionNode) (string, error) {
	if expression == nil {
		return "", errors.New("it is not an expression")
	}
	if function, ok := expression.Type().Undecay().(*cc.FunctionType); ok {
		return describeType(function) + " named " + h.symbolsIn(expression), nil
	}
	prefix := "(" + describeType(expression.Type()) + ") "
	if symbols := h.symbolsIn(expression); symbols != "" {
		return prefix + symbols, nil
	}
	switch value := expression.Value().(type) {
	case cc.Int64Value, cc.UInt64Value, cc.Float64Value:
		return prefix + fmt.Sprint(value), nil
	case cc.StringValue:
		return fmt.Sprintf("%q", strings.TrimSuffix(string(value), "\x00")), nil
	}
	return "", fmt.Errorf("%s is not a constant", cc.NodeSource(expression))
}

// symbolsIn describes a value that only the linker knows, such as a predefined object's address.
// It leaves out casts and brackets, and returns "" for any other value.
func (h *header) symbolsIn(expression cc.ExpressionNode) string {
	switch e := expression.(type) {
	case *cc.CastExpression:
		return h.symbolsIn(e.CastExpression)
	case *cc.UnaryExpression:
		if operand := h.symbolsIn(e.CastExpression); operand != "" {
			return e.Token.SrcStr() + operand
		}
	case *cc.PrimaryExpression:
		if e.Case == cc.PrimaryExpressionExpr {
			return h.symbolsIn(e.ExpressionList)
		}
		if name := e.Token.SrcStr(); h.declarator(name) != nil {
			return name
		}
	case *cc.ExpressionList:
		return h.symbolsIn(e.AssignmentExpression)
	}
	return ""
}
