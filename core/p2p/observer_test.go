package p2p_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/p2p"
	"dunlin/core/wire"
	"dunlin/fabric"
)

const enginePackage = "dunlin/core/p2p"

var diagnosis = []string{"dunlin/core/check", "dunlin/core/deadlock", "dunlin/core/deadlock/watch", "dunlin/core/diag", "dunlin/core/profile", "dunlin/core/site"}

func goList(t *testing.T, arguments ...string) []string {
	listing, err := exec.Command("go", append([]string{"list"}, arguments...)...).Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(listing)), "\n")
}

func TestTheEngineDependsOnNoDiagnosis(t *testing.T) {
	dependencies := goList(t, "-deps", enginePackage)
	for _, path := range diagnosis {
		assert.NotContains(t, dependencies, path)
	}
}

// Diagnosis may call the functions in observer.go and snapshot.go, and these. None of them starts or ends a transfer.
var otherCalls = []string{
	"SendControl",
	"BufferAll",               // to end a deadlock that buffering can end
	"Defer", "BeginOperation", // to do its work between polls
	"Progress", "Flush", "WaitFor", // to wait for a control message
	"Notify", "WakeWithin", // to have a wait look again
	"Name", "Text", "Caller", // of a Call
}

func TestDiagnosisCallsOnlyItsInterface(t *testing.T) {
	archives := map[string]string{}
	for _, line := range goList(t, append([]string{"-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, diagnosis...)...) {
		path, archive, _ := strings.Cut(line, " ")
		archives[path] = archive
	}
	positions := token.NewFileSet()
	config := types.Config{FakeImportC: true, Importer: importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(archives[path])
	})}
	var others []string
	for _, path := range diagnosis {
		var files []*ast.File
		for _, name := range goList(t, "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, path) {
			file, err := parser.ParseFile(positions, name, nil, 0)
			require.NoError(t, err)
			files = append(files, file)
		}
		info := types.Info{Uses: map[*ast.Ident]types.Object{}}
		_, err := config.Check(path, positions, files, &info)
		require.NoError(t, err)
		for use, object := range info.Uses {
			if _, isFunction := object.(*types.Func); !isFunction || object.Pkg() == nil || object.Pkg().Path() != enginePackage {
				continue
			}
			if file := filepath.Base(positions.Position(object.Pos()).Filename); file != "observer.go" && file != "snapshot.go" {
				assert.Contains(t, otherCalls, use.Name, positions.Position(use.Pos()).String())
				others = append(others, use.Name)
			}
		}
	}
	assert.Subset(t, others, otherCalls, "the list has a function that diagnosis does not need")
}

func TestControlMessagesArriveWholeAndAreNoTraffic(t *testing.T) {
	onPairs(t, noCredit, func(n *network) {
		var sent, received [wire.Topics][][]byte
		for topic := range wire.Topics {
			n.ranks[1].Observer.Control[topic] = func(from fabric.Peer, data []byte) {
				require.Zero(t, from)
				received[topic] = append(received[topic], data)
			}
		}
		for i, size := range slices.Concat(sizes[1:], []int{4 << 20, 1}) {
			topic, data := wire.Topic(i)%wire.Topics, make([]byte, size)
			_, _ = n.source.Read(data)
			sent[topic] = append(sent[topic], data)
			n.ranks[0].SendControl(1, topic, data)
			require.Equal(t, p2p.PeerState{Peer: 1}, n.ranks[0].Counts(1))
		}
		n.ranks[1].SendControl(0, wire.TopicCheck, []byte("for a rank that has no observer"))
		n.settle()
		require.Equal(t, sent, received)
		require.Equal(t, p2p.PeerState{Peer: 1}, n.ranks[0].Counts(1))
		require.Equal(t, p2p.PeerState{Peer: 0}, n.ranks[1].Counts(0))
	})
}
