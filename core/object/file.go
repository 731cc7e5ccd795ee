package object

import (
	"dunlin/core/handle"
	"dunlin/core/mpiio"
	"dunlin/core/std"
)

// A File is an open file, or what holds MPI_FILE_NULL's error handler.
type File struct {
	*mpiio.File
	id            handle.ID
	Owner         *Comm // wraps its private communicator, for its requests and their errors
	Errhandler    *Errhandler
	ErrhandlerSet bool // by the program, which therefore knows that calls can fail
	Warned        bool // of an error that the program may not notice
}

// Handle returns the file's handle.
func (f *File) Handle() handle.ID { return f.id }

func (p *Tables) defineNullFile() {
	p.nullFile = &File{id: std.FILE_NULL, Errhandler: p.Errhandlers.Get(std.ERRORS_RETURN).Retain()}
	p.nullFile.Owner = &Comm{File: p.nullFile}
}

// FileOrNull returns f, or for nil what stands for MPI_FILE_NULL.
func (p *Tables) FileOrNull(f *File) *File {
	if f == nil {
		return p.nullFile
	}
	return f
}

// NewFile gives a handle to a file that has been opened on c. It inherits MPI_FILE_NULL's error handler.
func (p *Tables) NewFile(c *Comm, opened *mpiio.File) *File {
	f := &File{File: opened, Errhandler: p.nullFile.Errhandler.Retain(), ErrhandlerSet: p.nullFile.ErrhandlerSet}
	f.id, f.Owner = p.Files.Add(f), &Comm{Comm: opened.Comm, File: f, Session: c.Session}
	return f
}

// CloseFile ends a file's handle, and closes it.
func (p *Tables) CloseFile(f *File) error {
	p.Files.Remove(f.id)
	err := f.Close()
	p.ReleaseErrhandler(f.Errhandler)
	return err
}
