package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The installed tree keeps the modules' sources in sourceDir, with two more files.
const (
	sourceDir   = "share/dunlin/fortran"
	sourceList  = "sources"  // their names, in the order of compiling
	builtByFile = "built-by" // the banner of the compiler that built include/*.mod, if any did
)

// lastModule enters the cache after the others, so it shows that they are all there.
const lastModule = "mpi.mod"

// ownModules returns the folder of modules that g built, or none if g built the installed ones:
// gfortran's module format changes between releases. They are cached for each user, since the tree
// may be read-only, and a folder that users shared would let one change another's programs.
func (g gfortran) ownModules(prefix string) ([]string, error) {
	builtBy, _ := os.ReadFile(filepath.Join(prefix, sourceDir, builtByFile))
	if strings.TrimSpace(string(builtBy)) == g.banner {
		return nil, nil
	}
	sources, key, err := readSources(filepath.Join(prefix, sourceDir), g.banner)
	if err != nil {
		return nil, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, cacheError(err)
	}
	dir := filepath.Join(cache, "dunlin", "modules", fmt.Sprintf("gfortran%d-%x", g.major, key[:8]))
	if _, err := os.Stat(filepath.Join(dir, lastModule)); err != nil {
		if err := g.buildModules(sources, dir); err != nil {
			return nil, err
		}
	}
	return []string{dir}, nil
}

// readSources returns the sources' paths, and a hash of all that the modules depend on.
func readSources(dir, banner string) (paths []string, key []byte, err error) {
	list, err := os.ReadFile(filepath.Join(dir, sourceList))
	if err != nil {
		return nil, nil, err
	}
	hash := sha256.New()
	hash.Write([]byte(banner))
	for name := range strings.FieldsSeq(string(list)) {
		path := filepath.Join(dir, name)
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, nil, err
		}
		hash.Write(text)
		paths = append(paths, path)
	}
	return paths, hash.Sum(nil), nil
}

// buildModules needs no lock, which a home folder on NFS may lack: wrappers that race under a
// parallel make each build the same modules aside, and rename them into place.
func (g gfortran) buildModules(sources []string, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return cacheError(err)
	}
	scratch, err := os.MkdirTemp(dir, "building")
	if err != nil {
		return cacheError(err)
	}
	defer os.RemoveAll(scratch)

	// No object file goes with the modules: the library has their symbols.
	build := g.cmd(slices.Concat([]string{"-fsyntax-only"}, sources)...)
	if build.Path, err = filepath.Abs(build.Path); err != nil {
		return err
	}
	// gfortran reads modules from its working folder first, and the user's may have another mpi.mod.
	build.Dir, build.Args[0] = scratch, build.Path
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%s cannot build the MPI modules: %w\n%s", g.banner, err, out)
	}

	built, err := os.ReadDir(scratch)
	if err != nil {
		return err
	}
	for _, module := range built {
		if name := module.Name(); name != lastModule {
			if err := os.Rename(filepath.Join(scratch, name), filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return os.Rename(filepath.Join(scratch, lastModule), filepath.Join(dir, lastModule))
}

func cacheError(err error) error {
	return fmt.Errorf("this compiler needs modules of its own, so set XDG_CACHE_HOME to a folder that you can write: %w", err)
}
