package core

import (
	"errors"
	"fmt"

	"dunlin/core/attr"
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// An ErrorFunction is a program's error handler. The front end calls it, so it stays an address.
type ErrorFunction struct {
	Address uintptr
	Fortran bool
}

// An Errhandler is an error handler. Programs compare their handles, so each has just one.
type Errhandler struct {
	id       handle.ID
	Function ErrorFunction
	noun     string // of the objects that it is for; "" if it is predefined
	used     bool   // it has been set on some object
	retained bool   // so an object may have it, even once the program has freed it too often
	users    int    // objects, and handles that the program has not freed
}

// Handle returns the handler's handle.
func (h *Errhandler) Handle() handle.ID { return h.id }

// Fatal reports whether the handler ends the job.
func (h *Errhandler) Fatal() bool { return h.id == std.ERRORS_ARE_FATAL || h.id == std.ERRORS_ABORT }

func (p *Process) defineErrhandlers() {
	for _, id := range []handle.ID{std.ERRORS_ARE_FATAL, std.ERRORS_ABORT, std.ERRORS_RETURN} {
		p.Errhandlers.Define(id, &Errhandler{id: id})
	}
	p.errorCodes.lastUsed = attr.Value{Form: attr.Code, Word: std.ERR_LASTCODE}
	p.errorCodes.latest = map[int]string{}
}

func (h *Errhandler) retain() *Errhandler {
	h.users, h.retained = h.users+1, true
	return h
}

// A commError is raised on a communicator that is not among the call's arguments.
type commError struct {
	error
	comm *Comm
}

func (e commError) Unwrap() error { return e.error }

// Handler returns the error handler for a failed call, and the object to give it.
// c and w are the call's communicator and window, or nil.
func (p *Process) Handler(err error, c *Comm, w *Win) (*Errhandler, handle.ID) {
	if raised, ok := errors.AsType[commError](err); ok {
		c = raised.comm
	}
	if c != nil && c.win != nil {
		w = c.win
	}
	switch {
	case p.phase != running:
		return p.Errhandlers.Get(std.ERRORS_ARE_FATAL), std.COMM_NULL
	case w != nil:
		return w.errhandler, w.id
	case c != nil && c.file != nil:
		return c.file.errhandler, c.file.id
	case c != nil:
	case p.worldPhase != running:
		return p.Errhandlers.Get(std.ERRORS_ARE_FATAL), std.COMM_NULL
	case p.self.errhandlerSet:
		c = p.self
	default: // as before MPI 4.0, which most programs still expect
		c = p.world
	}
	return c.errhandler, c.id
}

func (p *Process) createErrhandler(function ErrorFunction, noun string) (*Errhandler, error) {
	h := p.spareHandlers.Take()
	h.Function, h.noun, h.users, h.id = function, noun, 1, p.Errhandlers.Add(h)
	return h, nil
}

// Serves reports whether the handler can be given objects of a kind.
func (h *Errhandler) Serves(noun string) bool { return h.noun == "" || h.noun == noun }

func (h *Errhandler) checkFor(noun string) error {
	if !h.Serves(noun) {
		return errs.Arg(std.ERR_ARG, "errhandler", "it is for a %s, not a %s", h.noun, noun)
	}
	return nil
}

func (p *Process) setErrhandler(current **Errhandler, h *Errhandler, noun string) error {
	if !h.Serves(noun) {
		if err := h.checkFor(noun); p.letPass(check.OtherKindHandler, *current, err) != nil {
			return err
		}
	}
	old := *current
	h.used = true
	*current = h.retain()
	return p.ErrhandlerFree(old)
}

// CommCreateErrhandler implements MPI_Comm_create_errhandler.
func (p *Process) CommCreateErrhandler(function ErrorFunction) (*Errhandler, error) {
	return p.createErrhandler(function, p.Comms.Noun)
}

// CommSetErrhandler implements MPI_Comm_set_errhandler.
func (p *Process) CommSetErrhandler(c *Comm, h *Errhandler) error {
	err := p.setErrhandler(&c.errhandler, h, p.Comms.Noun)
	c.errhandlerSet = c.errhandlerSet || err == nil
	return err
}

// WinCreateErrhandler implements MPI_Win_create_errhandler.
func (p *Process) WinCreateErrhandler(function ErrorFunction) (*Errhandler, error) {
	return p.createErrhandler(function, p.Wins.Noun)
}

// WinSetErrhandler implements MPI_Win_set_errhandler.
func (p *Process) WinSetErrhandler(w *Win, h *Errhandler) error {
	return p.setErrhandler(&w.errhandler, h, p.Wins.Noun)
}

// WinGetErrhandler implements MPI_Win_get_errhandler.
func (p *Process) WinGetErrhandler(w *Win) (*Errhandler, error) { return w.errhandler.retain(), nil }

// WinCallErrhandler implements MPI_Win_call_errhandler.
func (p *Process) WinCallErrhandler(_ *Win, code int) error { return p.CommCallErrhandler(nil, code) }

// CommGetErrhandler implements MPI_Comm_get_errhandler.
func (p *Process) CommGetErrhandler(c *Comm) (*Errhandler, error) { return c.errhandler.retain(), nil }

// ErrhandlerFree implements MPI_Errhandler_free.
func (p *Process) ErrhandlerFree(h *Errhandler) error {
	if h.users--; h.users == 0 && h.id.Dynamic() {
		if p.Errhandlers.Remove(h.id); !h.retained {
			p.spareHandlers.keep(p, h)
		}
	}
	return nil
}

// Raised is what MPI_Comm_call_errhandler fails with: the handler runs, and the call then succeeds.
type Raised struct{ error }

func (r Raised) Unwrap() error { return r.error }

// CommCallErrhandler implements MPI_Comm_call_errhandler.
func (p *Process) CommCallErrhandler(_ *Comm, code int) error {
	cause := "the program raised this error"
	if added := p.errorCodes.find(code); added != nil && added.text != "" {
		cause += ": " + added.text
	}
	return Raised{errs.Arg(code, "errorcode", "%s", cause)}
}

// FirstUserCode is the first error code that a program can add. It is above every ABI's
// MPI_ERR_LASTCODE, so such codes need no translation.
const FirstUserCode = 1 << 30

// A predefined code is its class, so that programs which compare the two work.
type errorCodes struct {
	added    []addedCode
	classes  []int // in order; the last has not been removed
	lastUsed attr.Value
	latest   map[int]string // by class, the last message
	texts    [128]*string   // what MPI_Error_string has said of the first classes, since that message
}

type addedCode struct {
	class   int
	text    string
	hasText bool
	codes   int // that have this class, besides itself
	removed bool
}

func (e *errorCodes) find(code int) *addedCode {
	if i := code - FirstUserCode; i >= 0 && i < len(e.added) && !e.added[i].removed {
		return &e.added[i]
	}
	return nil
}

func (e *errorCodes) add(class int) int {
	e.added = append(e.added, addedCode{class: class})
	return FirstUserCode + len(e.added) - 1
}

// Remember keeps an error's message for MPI_Error_string.
func (p *Process) Remember(code int, message string) {
	if p.errorCodes.latest[code] = message; uint(code) < uint(len(p.errorCodes.texts)) {
		p.errorCodes.texts[code] = nil
	}
}

// ErrorClass implements MPI_Error_class.
func (p *Process) ErrorClass(code int) (int, error) {
	if added := p.errorCodes.find(code); added != nil {
		return added.class, nil
	}
	if std.ErrorName(code) == "" {
		return std.ERR_UNKNOWN, p.letPass(check.UnknownCode, nil, errs.Arg(std.ERR_ARG, "errorcode", "not an error code"))
	}
	return code, nil
}

// ErrorString implements MPI_Error_string.
func (p *Process) ErrorString(code int) (string, error) {
	if added := p.errorCodes.find(code); added != nil {
		return added.text, nil
	}
	texts := p.errorCodes.texts[:]
	if uint(code) < uint(len(texts)) && texts[code] != nil {
		return *texts[code], nil
	}
	code, err := p.ErrorClass(code)
	if err != nil {
		return "", err
	}
	text := std.ErrorName(code) + ": " + errs.Meaning(code)
	if latest, ok := p.errorCodes.latest[code]; ok {
		text = fmt.Sprintf("%s, most recently in %s", text, latest)
	}
	if code < len(texts) {
		texts[code] = &text
	}
	return text, nil
}

// AddErrorClass implements MPI_Add_error_class.
func (p *Process) AddErrorClass() (int, error) {
	class := p.errorCodes.add(FirstUserCode + len(p.errorCodes.added))
	p.errorCodes.classes = append(p.errorCodes.classes, class)
	p.errorCodes.lastUsed.Word, p.errorCodes.lastUsed.Cell = int64(class), int64(class)
	return class, nil
}

// AddErrorCode implements MPI_Add_error_code.
func (p *Process) AddErrorCode(class int) (int, error) {
	added := p.errorCodes.find(class)
	if std.ErrorName(class) == "" && (added == nil || added.class != class) {
		return 0, errs.Arg(std.ERR_ARG, "errorclass", "not an error class")
	}
	if added != nil {
		added.codes++
	}
	return p.errorCodes.add(class), nil
}

// AddErrorString implements MPI_Add_error_string.
func (p *Process) AddErrorString(code int, text string) error {
	added := p.errorCodes.find(code)
	if added == nil {
		return errs.Arg(std.ERR_ARG, "errorcode", "it is not from MPI_Add_error_class or MPI_Add_error_code")
	}
	added.text, added.hasText = text, true
	return nil
}

// RemoveErrorString implements MPI_Remove_error_string.
func (p *Process) RemoveErrorString(code int) error {
	added := p.errorCodes.find(code)
	if added == nil || !added.hasText {
		return errs.Arg(std.ERR_ARG, "errorcode", "it has no string from MPI_Add_error_string")
	}
	added.text, added.hasText = "", false
	return nil
}

// RemoveErrorCode implements MPI_Remove_error_code.
func (p *Process) RemoveErrorCode(code int) error {
	added := p.errorCodes.find(code)
	if added == nil || added.class == code {
		return errs.Arg(std.ERR_ARG, "errorcode", "it is not from MPI_Add_error_code")
	}
	class := p.errorCodes.find(added.class)
	err := p.errorCodes.remove(added, "errorcode")
	if err == nil && class != nil {
		class.codes--
	}
	return err
}

// RemoveErrorClass implements MPI_Remove_error_class.
func (p *Process) RemoveErrorClass(class int) error {
	e := &p.errorCodes
	switch added := e.find(class); {
	case added == nil || added.class != class:
		return errs.Arg(std.ERR_ARG, "errorclass", "it is not from MPI_Add_error_class")
	case added.codes > 0:
		return errs.Arg(std.ERR_ARG, "errorclass", "it still has codes: call MPI_Remove_error_code first")
	default:
		if err := e.remove(added, "errorclass"); err != nil {
			return err
		}
	}
	e.lastUsed.Word = std.ERR_LASTCODE
	for ; len(e.classes) > 0; e.classes = e.classes[:len(e.classes)-1] {
		if last := e.classes[len(e.classes)-1]; e.find(last) != nil {
			e.lastUsed.Word = int64(last)
			break
		}
	}
	e.lastUsed.Cell = e.lastUsed.Word
	return nil
}

func (e *errorCodes) remove(added *addedCode, name string) error {
	if added.hasText {
		return errs.Arg(std.ERR_ARG, name, "it still has a string: call MPI_Remove_error_string first")
	}
	for added.removed = true; len(e.added) > 0 && e.added[len(e.added)-1].removed; {
		e.added = e.added[:len(e.added)-1]
	}
	return nil
}
