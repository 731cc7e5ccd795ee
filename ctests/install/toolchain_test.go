package install

import (
	"archive/zip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// A goSite is a build folder, on a machine that has no Go until a test puts one on PATH.
type goSite struct {
	t                *testing.T
	build, utilities string
}

func newGoSite(t *testing.T) goSite {
	s := goSite{t, t.TempDir(), t.TempDir()}
	for _, name := range strings.Fields("awk cat chmod find ln mkdir mv realpath sed sh touch uname") {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(s.utilities, name)))
	}
	return s
}

func preferredGo(t *testing.T) string {
	return strings.TrimSpace(runIn(t, mpitest.ModuleRoot(), nil, "tools/toolchain", "--preferred"))
}

// fakeGo makes root the GOROOT of a release.
func fakeGo(t *testing.T, root, version string) string {
	// Another process copies it: a file that this one has open for writing may be busy in a parallel test's fork.
	run(t, nil, "install", "-D", "programs/fake-go", root+"/bin/go")
	require.NoError(t, os.WriteFile(root+"/VERSION", []byte(version), 0o644))
	return root
}

// releases returns the setting by which a fake go can download these.
func releases(t *testing.T, versions ...string) string {
	folder := t.TempDir()
	for _, version := range versions {
		fakeGo(t, filepath.Join(folder, version), version)
	}
	return "FAKE_RELEASES=" + folder
}

func (s goSite) environment(goroot string, env []string) []string {
	path := s.utilities
	if goroot != "" {
		path += ":" + goroot + "/bin"
	}
	return append([]string{"PATH=" + path, "GOTOOLCHAIN=auto", "GO=go"}, env...)
}

func (s goSite) make(goroot string, env ...string) mpitest.Result {
	args := []string{"make", "--no-print-directory", "BUILD=" + s.build, s.build + "/bin/mpicc"}
	return mpitest.Run(s.t, mpitest.Command{Args: args, Dir: mpitest.ModuleRoot(), Env: s.environment(goroot, env)})
}

// builtWith returns the release that made the product, and the GOROOT that it was given.
func (s goSite) builtWith() (version, goroot string) {
	text := mpitest.ReadFile(s.t, s.build+"/bin/mpicc")
	version, goroot, _ = strings.Cut(strings.TrimSpace(text), "\n")
	return version, goroot
}

func (s goSite) requireBuilds(want, goroot string, env ...string) {
	s.t.Helper()
	s.make(goroot, env...).RequireSuccess(s.t)
	version, _ := s.builtWith()
	require.Equal(s.t, want, version)
}

func requireAdvice(t *testing.T, output, cause string) {
	t.Helper()
	require.Equal(t, 1, strings.Count(output, "Dunlin needs Go 1.26 or 1.27, and "), output)
	require.Contains(t, output, cause)
	require.Contains(t, output, "https://go.dev/dl/"+preferredGo(t)+".linux-"+runtime.GOARCH+".tar.gz")
}

func TestMakeChoosesItsGo(t *testing.T) {
	t.Parallel()
	preferred := preferredGo(t)
	online := releases(t, preferred, "go1.27.2", "go1.25.1")
	for _, c := range []struct{ found, setting, want string }{
		{"go1.26.0", "local", "go1.26.0"},
		{"go1.26.31", "auto", "go1.26.31"},
		{"go1.27.1", "path", "go1.27.1"},
		{"go1.27.1-X:nodwarf5", "auto", "go1.27.1-X:nodwarf5"},
		{"go1.26.3", "go1.27.2", "go1.27.2"},
		{"go1.24.4", "go1.27.2+auto", "go1.27.2"},
		{"go1.21.0", "auto", preferred},
		{"go1.25.9", "local+auto", preferred},
		{"go1.28.0", "auto", preferred},
		{"go1.27rc1", "auto", preferred},
		{"go1.260.1", "auto", preferred},
		{"devel go1.28-0123abc", "auto", preferred},
		{"go1.26.3", "go1.25.1", preferred},
	} {
		t.Run(c.found+","+c.setting, func(t *testing.T) {
			newGoSite(t).requireBuilds(c.want, fakeGo(t, t.TempDir(), c.found), online, "GOTOOLCHAIN="+c.setting)
		})
	}
}

func TestMakeSaysWhichGoToInstall(t *testing.T) {
	t.Parallel()
	online := releases(t, preferredGo(t))
	for name, c := range map[string]struct{ found, env, cause string }{
		"none":         {"", online, "there is no command 'go'"},
		"misnamed":     {"go1.26.3", "GO=/no/go", "there is no command '/no/go'"},
		"not Go":       {"go1.26.3", "GO=cat", "gives no version"},
		"Debian 12":    {"go1.19.8", online, "is go1.19.8, which is too old"},
		"last too old": {"go1.20", online, "is go1.20, which is too old"},
		"older, local": {"go1.24.4", "GOTOOLCHAIN=local", "make GOTOOLCHAIN=auto"},
		"newer, local": {"go1.28.0", "GOTOOLCHAIN=local", "is go1.28.0"},
		"only on PATH": {"go1.28.0", "GOTOOLCHAIN=path", "could not get go1."},
		"no network":   {"go1.28.0", "FAKE_RELEASES=", "could not get go1."},
	} {
		t.Run(name, func(t *testing.T) {
			goroot := ""
			if c.found != "" {
				goroot = fakeGo(t, t.TempDir(), c.found)
			}
			result := newGoSite(t).make(goroot, online, c.env)
			require.NotZero(t, result.Status, result)
			requireAdvice(t, result.Stderr, c.cause)
		})
	}
}

func TestOnlyAChangeOfGoRebuilds(t *testing.T) {
	t.Parallel()
	s, first, second := newGoSite(t), fakeGo(t, t.TempDir()+"/it's a Go", "go1.26.3"), fakeGo(t, t.TempDir(), "go1.27.1")
	s.requireBuilds("go1.26.3", first)
	s.requireBuilds("go1.27.1", second)
	s.requireBuilds("go1.26.3", first, "GOROOT="+second)
	s.requireBuilds("go1.26.4", fakeGo(t, first, "go1.26.4"))

	// Under sudo, there is often no Go or the system's own.
	for _, goroot := range []string{first, "", fakeGo(t, t.TempDir(), "go1.19.8"), fakeGo(t, t.TempDir(), "go1.24.4")} {
		require.NotContains(t, s.make(goroot).RequireSuccess(t).Stdout, "-overlay")
	}
	s.requireBuilds(preferredGo(t), fakeGo(t, first, "go1.28.0"), releases(t, preferredGo(t)))
}

// The real go downloads a fake release here.
func TestMakeUsesADownloadedGo(t *testing.T) {
	t.Parallel()
	const release = "go1.27.999"
	version, proxy, cache := "v0.0.1-"+release+".linux-"+runtime.GOARCH, t.TempDir(), t.TempDir()
	module := "golang.org/toolchain@" + version
	script, err := os.ReadFile("programs/fake-go")
	require.NoError(t, err)
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	for name, text := range map[string][]byte{"bin/go": script, "bin/gofmt": nil, "VERSION": []byte(release), "lib/x": nil, "pkg/tool/x": nil} {
		file, err := writer.Create(module + "/" + name)
		require.NoError(t, err)
		_, err = file.Write(text)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	require.NoError(t, os.CopyFS(proxy, fstest.MapFS{"golang.org/toolchain/@v/" + version + ".zip": {Data: []byte(archive.String())}}))
	defer run(t, nil, "chmod", "-R", "u+w", cache)

	installed := strings.TrimSpace(run(t, nil, "go", "env", "GOROOT"))
	env := []string{"GOPROXY=file://" + proxy, "GOSUMDB=off", "GOMODCACHE=" + cache}
	missing := newGoSite(t).make(installed, append(env, "GOTOOLCHAIN=go1.27.998")...)
	requireAdvice(t, missing.Stderr, "could not get go1.27.998")

	downloading, onPath := newGoSite(t), newGoSite(t)
	downloading.requireBuilds(release, installed, append(env, "GOTOOLCHAIN="+release)...)
	onPath.requireBuilds(release, filepath.Join(cache, module), "GOTOOLCHAIN=local")
	for _, s := range []goSite{downloading, onPath} {
		_, goroot := s.builtWith()
		require.NotContains(t, goroot, cache, "go refuses overlays under the module cache")
		require.FileExists(t, goroot+"/VERSION")
	}
}

func TestCMakeSaysWhichGoToInstall(t *testing.T) {
	t.Parallel()
	build, old := t.TempDir(), fakeGo(t, t.TempDir(), "go1.19.8")
	run(t, nil, "cmake", "-S", mpitest.ModuleRoot(), "-B", build, "-DDUNLIN_GO="+old+"/bin/go", "-DDUNLIN_JOBS=1")
	result := mpitest.Run(t, mpitest.Command{Args: []string{"cmake", "--build", build}})
	require.NotZero(t, result.Status, result)
	requireAdvice(t, result.Stderr, "is go1.19.8")
}
