package main

// The commands run in the environment and under the limits of the user's job.
var toolEdits = []edit{
	// They pass GOMEMLIMIT and the like on, and must not obey them.
	{"runtime/env_posix.go", "range env {", "range env[:0] {"},
	{"runtime/proc.go", "return env, true", "return env[:0], true"},

	// SIGQUIT and the like end them as they end any other program.
	{"runtime/signal_unix.go", "mp.throwing = throwTypeRuntime\n\tmp.caughtsig.set(gp)", "dieFromSignal(sig)"},

	// A program that replaces one of them starts as if the runtime had never been there: the caller's
	// signals are still ignored or blocked, and a standard descriptor that was closed is closed.
	{"runtime/proc.go", "// Prevent thread creation during exec.", `for sig := range uint32(_NSIG) {
		if fwdSig[sig] == _SIG_IGN {
			setsig(sig, _SIG_IGN)
		}
	}
	msigrestore(initSigmask)`},
	{"runtime/fds_unix.go", "open(&devNull[0], O_RDWR, 0)", "open(&devNull[0], O_RDWR|_O_CLOEXEC, 0)"},
}
