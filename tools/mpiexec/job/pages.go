package job

import (
	"os"

	"dunlin/core/diag"
)

// A page is a process's diagnosis page. Its file closes once nothing refers to it.
type page struct {
	*diag.Reader
	pid int
}

// Paged refuses the page of a child of the rank's MPI program.
func (j *job) Paged(number, pid int, file *os.File) {
	r := j.byNumber[number]
	if j.checkMember(r); r.present() && r.member.pid != pid {
		file.Close()
		return
	}
	r.page = &page{Reader: diag.NewReader(file), pid: pid}
}
