package bind

import _ "unsafe" // for linkname

// Tests are built without the runtime overlay. These stand in for what fork.go needs of it, so that they link.

//go:linkname stopForFork runtime.stopForFork
func stopForFork() { panic("no test here forks") }

//go:linkname startAfterFork runtime.startAfterFork
func startAfterFork() { stopForFork() }

//go:linkname keepAfterFork runtime.keepAfterFork
func keepAfterFork() { stopForFork() }
