package object

import (
	"fmt"
	"strconv"
	"strings"

	_ "dunlin/core/diag" // so that its methods are inlined here
	"dunlin/core/handle"
	"dunlin/core/std"
)

// label names an object in a message.
func label(name string, id handle.ID) string {
	if name == "" {
		return fmt.Sprintf("%#x", uint32(id))
	}
	return strings.Trim(strconv.Quote(name), `"`)
}

// cutName shortens a name as the standard says.
func cutName(name string) string {
	n := min(len(name), std.MAX_OBJECT_NAME-1)
	for n > 0 && name[n-1] == ' ' {
		n--
	}
	return name[:n]
}

// setName also shows the name to the tools that read the diagnosis page.
func (p *Tables) setName(field *string, id handle.ID, name string) {
	*field = cutName(name)
	p.inst.Page.SetName(int32(id), *field)
}

// NameComm names a communicator.
func (p *Tables) NameComm(c *Comm, name string) { p.setName(&c.Name, c.id, name) }

// NameDatatype names a datatype.
func (p *Tables) NameDatatype(t *Datatype, name string) { p.setName(&t.Name, t.id, name) }

// NameWin names a window.
func (p *Tables) NameWin(w *Win, name string) { p.setName(&w.Name, w.id, name) }
