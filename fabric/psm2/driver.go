// Package psm2 is the fabric for Omni-Path, on libpsm2, which it opens at run time.
//
// Frames and large data are messages on the library's matched queue. Their tags name only the sender and
// a sequence number: MPI's matching stays in the core. The library moves only while it is polled, and has
// nothing to sleep on, so the progress thread polls it whenever the program does not.
// docs/internals/fabrics.md has the protocol.
package psm2

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"dunlin/fabric/driver"

	"golang.org/x/sys/unix"
)

const name, soname = "psm2", "libpsm2.so.2"

// Driver is the fabric's entry in package choice.
var Driver = driver.Driver{Name: name, IntelNames: []string{"tmi"}, Probe: probe, Open: open}

// A unit is an adapter's folder in sysfs.
type unit string

func (u unit) read(path string) string {
	text, _ := os.ReadFile(filepath.Join(string(u), path)) // what cannot be read is unknown
	return strings.TrimSpace(string(text))
}

func (u unit) name() string { return filepath.Base(string(u)) }

// trouble says why the library could not use the adapter's one port, or is nil.
func (u unit) trouble() error {
	if state := u.read("ports/1/phys_state"); state != "5: LinkUp" {
		return fmt.Errorf("the link of %s is not up (its state is %q): check the cable and the switch", u.name(), state)
	}
	if lid, _ := strconv.ParseUint(u.read("ports/1/lid"), 0, 32); lid == 0 {
		return fmt.Errorf("%s has no address (LID): check that a fabric manager is running", u.name())
	}
	return nil
}

// activeUnits looks where the library does.
func activeUnits(getenv func(string) string) (active []unit, _ error) {
	stem := strings.TrimRight(cmp.Or(getenv("HFI_SYSFS_PATH"), "/sys/class/infiniband/hfi1_0"), "0123456789")
	var trouble error
	for number := 0; unix.Access(fmt.Sprint(stem, number), unix.F_OK) == nil; number++ {
		u := unit(fmt.Sprint(stem, number))
		if err := u.trouble(); err != nil {
			trouble = cmp.Or(trouble, err)
		} else {
			active = append(active, u)
		}
	}
	if len(active) == 0 {
		return nil, cmp.Or(trouble, fmt.Errorf("%w: %s0 does not exist", driver.ErrNoDevice, stem))
	}
	return active, nil
}

func probe(getenv func(string) string) (string, error) {
	units, err := activeUnits(getenv)
	var names []string
	for _, u := range units {
		names = append(names, fmt.Sprintf("%s (%s of %s contexts free)", u.name(), u.read("nfreectxts"), u.read("nctxts")))
	}
	return strings.Join(names, ", ") + ", if " + soname + " is installed", err
}
