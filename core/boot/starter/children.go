package starter

import (
	"fmt"
	"hash/fnv"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/procfs"
)

// A rank's children inherit its launcher's variables, most of which must stay because programs read
// them. So a rank leaves two marks. The one in its environment reaches children that outlive their
// parents. The one in its memory map is found by those that were given an earlier copy of the
// environment, as Python's are.
const (
	joinedVariable = "DUNLIN_JOINED"
	rankMapping    = "dunlin-rank"
)

func markAsRank(env Env) {
	if _, ours := boot.AddressAt(descriptor(env)); ours {
		unix.CloseOnExec(descriptor(env))
	}
	for _, address := range []string{pmi.DescriptorVariable, pmi.AddressVariable, portVariable} {
		env.Unset(address)
	}
	env.Set(joinedVariable, fingerprint(env))
	procfs.Mark(rankMapping)
}

// inheritsFromRank reports whether the environment is a rank's, with no launcher in between.
func inheritsFromRank(env Env) bool { return env.Get(joinedVariable) == fingerprint(env) }

func isRank(p procfs.Process) bool { return p.Marked(rankMapping) != "" }

func fingerprint(env variables) string {
	hash := fnv.New64a()
	for _, l := range slices.Concat(known, unsupported) {
		for _, name := range l.variables {
			fmt.Fprintln(hash, env.Get(name))
		}
	}
	return fmt.Sprintf("%x", hash.Sum64())
}
