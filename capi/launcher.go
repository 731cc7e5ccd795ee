package main

/*
#define _GNU_SOURCE
#include <dlfcn.h>
#include <unistd.h>

static const char *own_file(void) {
    Dl_info found;
    return dladdr((void *)own_file, &found) != 0 ? found.dli_fname : "";
}

static const char *setting_at(int i) { return environ ? environ[i] : NULL; }
*/
import "C"

import "path/filepath"

// Launcher finds mpiexec in the tree that holds this library, which a front end loads by its real path.
func (host) Launcher() (path string, env []string) {
	for i := C.int(0); C.setting_at(i) != nil; i++ {
		env = append(env, C.GoString(C.setting_at(i)))
	}
	return filepath.Join(C.GoString(C.own_file()), "../../bin/mpiexec"), env
}
