package dyn

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/fabric/sys/settings"
)

func namesIn(folder string) func(string) string {
	return func(name string) string { return map[string]string{settings.NamesDir.Name: folder}[name] }
}

// The publishers here hold no lock that this process sees, as on a mount with nolock.
func TestNamesWhereLocksDoNotReach(t *testing.T) {
	for _, c := range []struct {
		name    string
		change  func(p *publisher)
		refusal string // of a second publisher; none if the name has lapsed
	}{
		{"running here", func(*publisher) {}, "a running process"},
		{"on another mount", func(p *publisher) { p.pid, p.start, p.sharesLocks = os.Getppid(), startOf(os.Getppid()), true }, "a running process"},
		{"ended here", func(p *publisher) { p.start += "0" }, ""},
		{"before a restart", func(p *publisher) { p.boot += "0" }, ""},
		{"on another host", func(p *publisher) { p.boot, p.host = "other", "far" }, "on far has published it"},
		{"in a container", func(p *publisher) { p.namespace += "0" }, "If it does not, remove /"},
		{"on another host, with locks", func(p *publisher) { p.boot, p.host, p.sharesLocks = "other", "far", true }, ""},
		{"damaged", func(p *publisher) { *p = publisher{} }, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			folder, err := os.MkdirTemp("/dev/shm", "names") // its locks are known
			require.NoError(t, err)
			defer os.RemoveAll(folder)
			getenv, p := namesIn(folder), thisProcess(-1)
			path, err := fileOf("ocean", getenv)
			require.NoError(t, err)
			c.change(&p)
			require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "%v\nold", p), 0o600))

			var names Names
			defer names.Close()
			port, lookupErr := Lookup("ocean", getenv)
			err = names.Publish("ocean", "new", getenv)
			if c.refusal == "" {
				require.ErrorContains(t, lookupErr, "no running process")
				require.NoError(t, err)
			} else {
				require.Equal(t, "old", port)
				require.ErrorContains(t, err, c.refusal)
			}
		})
	}
}

func TestOneOfManyRivalsReplacesALapsedName(t *testing.T) {
	folder := t.TempDir() + "/names"
	getenv := namesIn(folder)
	path, err := fileOf("ocean", getenv)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	var all sync.WaitGroup
	rivals, winners := make([]Names, 8), make(chan string, 8)
	for i := range rivals {
		defer rivals[i].Close()
		all.Go(func() {
			if err := rivals[i].Publish("ocean", fmt.Sprint(i), getenv); err == nil {
				winners <- fmt.Sprint(i)
			} else {
				assert.ErrorContains(t, err, "a running process")
			}
		})
	}
	all.Wait()
	require.Len(t, winners, 1)
	port, err := Lookup("ocean", getenv)
	require.NoError(t, err)
	require.Equal(t, <-winners, port)
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, left, 1)
}

func FuzzPublisher(f *testing.F) {
	f.Add(`"a b" "" "pid:[1]" 7 "12" true`)
	f.Fuzz(func(t *testing.T, line string) {
		p := parsePublisher(line)
		require.Equal(t, p, parsePublisher(p.String()))
	})
}
