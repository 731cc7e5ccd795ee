package starter

import (
	"fmt"
	"hash/fnv"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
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
	for _, address := range []string{pmi.DescriptorVariable, pmi.AddressVariable, portVariable} {
		env.Unset(address)
	}
	env.Set(joinedVariable, fingerprint(env))
	// The job itself does not need the mark.
	if file, err := unix.MemfdCreate(rankMapping, unix.MFD_CLOEXEC); err == nil {
		_, _ = unix.Mmap(file, 0, 1, unix.PROT_NONE, unix.MAP_PRIVATE)
		unix.Close(file)
	}
}

// inheritsFromRank reports whether the environment is a rank's, with no launcher in between.
func inheritsFromRank(env Env) bool { return env.Get(joinedVariable) == fingerprint(env) }

func (p process) isRank() bool { return p.mapped("memfd:"+rankMapping) != "" }

func fingerprint(env Env) string {
	hash := fnv.New64a()
	for _, l := range slices.Concat(known, strangers) {
		for _, name := range l.variables {
			fmt.Fprintln(hash, env.Get(name))
		}
	}
	return fmt.Sprintf("%x", hash.Sum64())
}
