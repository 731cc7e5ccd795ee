package mpitest

// Valgrind begins a command that runs a rank under valgrind. Its default scheduler can starve the
// thread that Go's collector spins for.
func Valgrind(t T) []string {
	t.Helper()
	return []string{RequireProgram(t, "valgrind", "run tools/setup test"), "-q", "--fair-sched=yes"}
}

// Memcheck is Valgrind as the manual has users run it. A finding or a leak fails the rank.
func Memcheck(t T) []string {
	t.Helper()
	return append(Valgrind(t), "--leak-check=full", "--error-exitcode=9", "--suppressions="+BuildPath("share", "dunlin", "dunlin.supp"))
}
