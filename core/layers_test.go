package core

import (
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A package may import only from the layers before its own. Those of fabric/sys may also import each other.
var layers = []string{
	"fabric/sys/*",

	// The transports.
	"fabric/progress fabric/ring",
	"fabric",
	"fabric/control fabric/interjob",
	"fabric/driver",
	"fabric/verbs/ibv fabric/verbs/port",
	"fabric/shm fabric/tcp fabric/verbs fabric/psm2 fabric/sim fabric/router",
	"fabric/choice fabric/fabrictest",

	// What needs no messages.
	"core/std core/version core/ordered core/mount core/bsend core/boot/pmi",
	"core/errs core/boot",
	"core/handle core/info core/group core/datatype core/match core/wire core/topo core/boot/pmix core/boot/libpmi",
	"core/op/vector core/attr core/boot/starter",
	"core/op",

	// The engine, which so knows nothing of diagnosis.
	"core/p2p",
	"core/p2p/p2ptest core/site",
	"core/deadlock core/diag core/profile",
	"core/check core/deadlock/watch",

	// The work of the calls, with no handles.
	"core/sched",
	"core/coll",
	"core/comm",
	"core/dyn core/rma core/mpiio",
	"core/connect",

	// The parts of a rank.
	"core/instance",
	"core/object",
	"core/lenience core/args core/request core/failure",
	"core/diagnosis core/mpit core/mpi/pt2pt core/mpi/collective core/mpi/datatypes core/mpi/groups core/mpi/attributes core/mpi/environment",
	"core/mpi/errhandling core/mpi/infos core/mpi/sessions core/mpi/dynamic core/mpi/onesided core/mpi/files",
	"core/mpi/comms",
	"core/mpi/topology",
	"core",

	// What knows an ABI.
	"core/coretest capi/frame capi/resident",
	"capi/bind",
	"capi",
}

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer string) bool {
		return slices.ContainsFunc(strings.Fields(layer), func(pattern string) bool {
			matched, _ := path.Match("dunlin/"+pattern, name)
			return matched
		})
	})
}

// imports returns those of each package in the library.
func imports(t *testing.T) map[string][]string {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "dunlin/core/...", "dunlin/fabric/...", "dunlin/capi/...").Output()
	require.NoError(t, err)
	all := map[string][]string{}
	for line := range strings.Lines(string(listing)) {
		names := strings.Fields(line)
		all[names[0]] = names[1:]
	}
	return all
}

func TestImportsGoOneWay(t *testing.T) {
	for name, all := range imports(t) {
		own := layerOf(name)
		require.NotEqual(t, -1, own, "%s is in no layer: add it to the list in this file", name)
		for _, imported := range all {
			if layer := layerOf(imported); strings.HasPrefix(imported, "dunlin/") && layer >= own && (own > 0 || layer > 0) {
				t.Errorf("%s imports %s", name, imported)
			}
			// These would start threads, take signals or run a resolver in the user's process.
			assert.NotContains(t, []string{"net", "os/signal", "os/exec"}, imported, name)
		}
	}
}

// These hold however the list above is changed. core/p2p's tests limit what diagnosis may call in the engine.
func TestBoundaries(t *testing.T) {
	all := imports(t)
	for _, rule := range []struct{ packages, except, never string }{
		{`^dunlin/fabric`, `^$`, `^dunlin/(core|capi)`},
		{`^dunlin/core/p2p$`, `^$`, `^dunlin/core/(check|deadlock|diag|profile|site)`},
		{`^dunlin/core`, `^dunlin/core/(connect|coretest|p2p/p2ptest)$`, `^dunlin/fabric/(shm|tcp|verbs|psm2|sim|router)`},
	} {
		for name, imported := range all {
			if regexp.MustCompile(rule.packages).MatchString(name) && !regexp.MustCompile(rule.except).MatchString(name) {
				for _, other := range imported {
					assert.NotRegexp(t, rule.never, other, name)
				}
			}
		}
	}
}
