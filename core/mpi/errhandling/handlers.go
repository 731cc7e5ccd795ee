package errhandling

import (
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/object"
)

func (p *Part) setErrhandler(current **object.Errhandler, h *object.Errhandler, noun string) error {
	if !h.Serves(noun) {
		if err := h.CheckFor(noun); p.lenience.Tolerate(check.OtherKindHandler, *current, err) != nil {
			return err
		}
	}
	p.objects.SetErrhandler(current, h)
	return nil
}

// CommCreateErrhandler implements MPI_Comm_create_errhandler.
func (p *Part) CommCreateErrhandler(function object.ErrorFunction) (*object.Errhandler, error) {
	return p.objects.NewErrhandler(function, p.objects.Comms.Noun)
}

// CommSetErrhandler implements MPI_Comm_set_errhandler.
func (p *Part) CommSetErrhandler(c *object.Comm, h *object.Errhandler) error {
	err := p.setErrhandler(&c.Errhandler, h, p.objects.Comms.Noun)
	c.ErrhandlerSet = c.ErrhandlerSet || err == nil
	return err
}

// WinCreateErrhandler implements MPI_Win_create_errhandler.
func (p *Part) WinCreateErrhandler(function object.ErrorFunction) (*object.Errhandler, error) {
	return p.objects.NewErrhandler(function, p.objects.Wins.Noun)
}

// WinSetErrhandler implements MPI_Win_set_errhandler.
func (p *Part) WinSetErrhandler(w *object.Win, h *object.Errhandler) error {
	return p.setErrhandler(&w.Errhandler, h, p.objects.Wins.Noun)
}

// WinGetErrhandler implements MPI_Win_get_errhandler.
func (p *Part) WinGetErrhandler(w *object.Win) (*object.Errhandler, error) {
	return w.Errhandler.Retain(), nil
}

// WinCallErrhandler implements MPI_Win_call_errhandler.
func (p *Part) WinCallErrhandler(_ *object.Win, code int) error {
	return p.CommCallErrhandler(nil, code)
}

// CommGetErrhandler implements MPI_Comm_get_errhandler.
func (p *Part) CommGetErrhandler(c *object.Comm) (*object.Errhandler, error) {
	return c.Errhandler.Retain(), nil
}

// Raised is what MPI_Comm_call_errhandler fails with: the handler runs, and the call then succeeds.
type Raised struct{ error }

func (r Raised) Unwrap() error { return r.error }

// CommCallErrhandler implements MPI_Comm_call_errhandler.
func (p *Part) CommCallErrhandler(_ *object.Comm, code int) error {
	cause := "the program raised this error"
	if added := p.codes.find(code); added != nil && added.text != "" {
		cause += ": " + added.text
	}
	return Raised{errs.Arg(code, "errorcode", "%s", cause)}
}

// FileCreateErrhandler implements MPI_File_create_errhandler.
func (p *Part) FileCreateErrhandler(function object.ErrorFunction) (*object.Errhandler, error) {
	return p.objects.NewErrhandler(function, p.objects.Files.Noun)
}

// FileSetErrhandler implements MPI_File_set_errhandler.
func (p *Part) FileSetErrhandler(f *object.File, h *object.Errhandler) error {
	f = p.objects.FileOrNull(f)
	err := p.setErrhandler(&f.Errhandler, h, p.objects.Files.Noun)
	f.ErrhandlerSet = f.ErrhandlerSet || err == nil
	return err
}

// FileGetErrhandler implements MPI_File_get_errhandler.
func (p *Part) FileGetErrhandler(f *object.File) (*object.Errhandler, error) {
	return p.objects.FileOrNull(f).Errhandler.Retain(), nil
}

// FileCallErrhandler implements MPI_File_call_errhandler.
func (p *Part) FileCallErrhandler(_ *object.File, code int) error {
	return p.CommCallErrhandler(nil, code)
}

// SessionCreateErrhandler implements MPI_Session_create_errhandler.
func (p *Part) SessionCreateErrhandler(function object.ErrorFunction) (*object.Errhandler, error) {
	return p.objects.NewErrhandler(function, p.objects.Sessions.Noun)
}

// SessionSetErrhandler implements MPI_Session_set_errhandler.
func (p *Part) SessionSetErrhandler(s *object.Session, h *object.Errhandler) error {
	return p.setErrhandler(&s.Errhandler, h, p.objects.Sessions.Noun)
}

// SessionGetErrhandler implements MPI_Session_get_errhandler.
func (p *Part) SessionGetErrhandler(s *object.Session) (*object.Errhandler, error) {
	return s.Errhandler.Retain(), nil
}

// SessionCallErrhandler implements MPI_Session_call_errhandler.
func (p *Part) SessionCallErrhandler(_ *object.Session, code int) error {
	return p.CommCallErrhandler(nil, code)
}

// ErrhandlerFree implements MPI_Errhandler_free.
func (p *Part) ErrhandlerFree(h *object.Errhandler) error {
	p.objects.ReleaseErrhandler(h)
	return nil
}
