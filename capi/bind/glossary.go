package bind

import (
	"dunlin/capi/frame"
	"dunlin/core/diag"
)

// A slot of the page has room for a frame's arguments.
var _ [diag.MaxArgs]int64 = frame.Call{}.Args

type namedConstant struct {
	set   set
	kind  string
	value int64 // the core's
	name  string
}

// Describe writes the page's glossary. The values in a frame are C's, whatever the caller's language.
func (b *Binding) Describe(page *diag.Page) {
	page.Define(functionGlossary)
	page.Define(diag.BindingLine(frame.LargeC, "_c"))
	for _, c := range namedConstants {
		if value, known := b.dialects[frame.C].out[c.set](c.value); known {
			page.Define(diag.ConstantLine(c.kind, value, c.name))
		}
	}
}
