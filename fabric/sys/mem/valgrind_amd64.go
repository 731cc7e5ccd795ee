package mem

// UnderValgrind reports whether valgrind runs the process. It makes valgrind's client request, a few
// instructions that do nothing on a real processor.
func UnderValgrind() bool
