package settings

import (
	"fmt"
	"strings"
	"unicode"
)

// A Text is a variable that holds words. The package that uses it knows what they mean.
type Text struct {
	Name    string
	Default string // describes what holds when it is not set
	Meaning string
}

// The settings that hold words.
var (
	Fabrics = Text{"DUNLIN_FABRICS", "all that are usable",
		"The [fabrics](fabrics.md) that may carry messages: some of `shm`, `psm2`, `verbs` and `tcp`, such as `shm,tcp`. If it is not set, `I_MPI_FABRICS` counts. Give every rank the same value."}
	TCPInterfaces = Text{"DUNLIN_TCP_INTERFACES", "all",
		"The interfaces that TCP may use, by name, pattern or subnet, best first: `ib0,eth*,10.1.0.0/16`. `^docker0` leaves one out."}
	TCPPorts = Text{"DUNLIN_TCP_PORTS", "any",
		"The ports that ranks may listen on, such as `50000-50100`. Each rank of a host needs one."}
	NamesDir = Text{"DUNLIN_NAMES_DIR", "`~/.dunlin/names`",
		"The folder that holds [published names](dynamic-processes.md). Jobs find each other's names if they see the same one."}
	PMIxLibrary = Text{"DUNLIN_PMIX_LIBRARY", "the launcher's",
		"The path of the libpmix to use under a [launcher](launchers.md) that speaks PMIx."}
	Deadlock = Text{"DUNLIN_DEADLOCK", "`end`",
		"What follows the proof of a [deadlock](deadlock.md): `end` ends the job, and `keep` leaves it for a debugger. `off` looks for none. Give every rank the same value."}
)

// AllText lists them, for the manual.
var AllText = []Text{Deadlock, Fabrics, TCPInterfaces, TCPPorts, VerbsDevice, VerbsGID, NamesDir, PMIxLibrary}

// Read returns the setting's value, which is empty if it is not set.
func (t Text) Read(getenv func(string) string) string { return strings.TrimSpace(getenv(t.Name)) }

// Words splits the value at commas and white space.
func (t Text) Words(getenv func(string) string) []string {
	return strings.FieldsFunc(getenv(t.Name), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// Refuse returns an error that quotes the setting and says what is wrong with it.
func (t Text) Refuse(getenv func(string) string, format string, args ...any) error {
	return fmt.Errorf("%s=%.200q: %s", t.Name, t.Read(getenv), fmt.Sprintf(format, args...))
}
