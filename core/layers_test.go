package core

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A package may import only from the layers before its own. So nothing below core knows a
// concrete fabric, and nothing in core knows an ABI.
var layers = []string{
	"core/std fabric/sys/clock fabric/sys/descriptor fabric/sys/fpmode fabric/sys/freelist core/ordered fabric/sys/procfs core/mount fabric/sys/limit core/version fabric/sys/settings fabric/sys/mem fabric/sys/futex core/boot/pmi fabric/sys/dl fabric/sys/fifo fabric/sys/memlock core/site",
	"core/deadlock fabric/progress core/diag core/errs core/profile fabric/ring core/boot",
	"fabric",
	"fabric/control fabric/interjob",
	"fabric/driver",
	"fabric/verbs/ibv fabric/verbs/port core/handle core/info core/group core/datatype core/match core/wire core/topo core/boot/pmix core/boot/libpmi",
	"core/op/vector",
	"core/attr core/op core/p2p core/boot/starter",
	"core/check core/deadlock/watch",
	"core/sched",
	"core/coll",
	"core/comm",
	"core/dyn core/rma core/mpiio",
	"fabric/shm fabric/sim fabric/tcp fabric/router fabric/psm2 fabric/verbs",
	"fabric/choice",
	"core/connect",
	"core/instance core/bsend",
	"core/object",
	"core/lenience core/args core/request core/failure",
	"core/diagnosis core/mpit core/mpi/pt2pt core/mpi/collective core/mpi/datatypes core/mpi/groups core/mpi/attributes core/mpi/environment",
	"core/mpi/errhandling core/mpi/infos core/mpi/sessions core/mpi/dynamic core/mpi/onesided core/mpi/files",
	"core/mpi/comms",
	"core/mpi/topology",
	"core core/p2p/p2ptest fabric/fabrictest capi/frame capi/resident",
	"core/coretest",
	"capi/bind",
	"capi",
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(layer string) bool {
		return slices.Contains(strings.Fields(layer), strings.TrimPrefix(path, "dunlin/"))
	})
}

func TestImportsGoOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "dunlin/core/...", "dunlin/fabric/...", "dunlin/capi/...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		own := layerOf(paths[0])
		require.NotEqual(t, -1, own, "%s is in no layer", paths[0])
		for _, imported := range paths[1:] {
			if layer := layerOf(imported); strings.HasPrefix(imported, "dunlin/") && (layer < 0 || layer >= own) {
				t.Errorf("%s imports %s", paths[0], imported)
			}
			// These would start threads, take signals or run a resolver in the user's process.
			require.NotContains(t, []string{"net", "os/signal", "os/exec"}, imported, paths[0])
		}
	}
}
