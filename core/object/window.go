package object

import (
	"dunlin/core/attr"
	"dunlin/core/handle"
	"dunlin/core/info"
	"dunlin/core/rma"
)

// A Win is a window, with all that a program can attach to one.
type Win struct {
	*rma.Window
	id         handle.ID
	Owner      *Comm // wraps its private communicator, for its requests and their errors
	Name       string
	Attributes attr.List
	Predefined [5]attr.Value // from std.WIN_BASE on
	Hints      *info.Info
	Errhandler *Errhandler
}

// Handle returns the window's handle.
func (w *Win) Handle() handle.ID { return w.id }

// Label names the window in a message.
func (w *Win) Label() string { return label(w.Name, w.id) }

// AddWin gives w its window and a handle.
func (p *Tables) AddWin(w *Win, made *rma.Window) {
	w.Window, w.Owner, w.id = made, &Comm{Comm: made.Comm, Win: w}, p.Wins.Add(w)
}

// FreeWin deletes a window's attributes, ends its handle, and frees it.
func (p *Tables) FreeWin(w *Win) error {
	if err := w.Attributes.Clear(w.id); err != nil {
		return err
	}
	p.Wins.Remove(w.id)
	p.inst.Page.SetName(int32(w.id), "")
	err := w.Free()
	p.ReleaseErrhandler(w.Errhandler)
	return err
}
