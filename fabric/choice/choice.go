// Package choice decides which fabrics a job may use, from its settings and from what the host has.
package choice

import (
	"fmt"
	"slices"
	"strings"

	"dunlin/fabric/driver"

	"dunlin/fabric/shm"
	"dunlin/fabric/sys/settings"
	"dunlin/fabric/tcp"
)

// The fabrics' names.
const (
	Shm = "shm"
	TCP = "tcp"
)

// A Status says whether a fabric can be used on this host.
type Status struct {
	Name   string
	Usable bool
	Why    string // what it would use, or what it lacks
}

// candidates returns shared memory, and then the networks, best first. Only the devices have an Open.
func candidates() []driver.Driver {
	return slices.Concat([]driver.Driver{{Name: Shm, Probe: probeShm}}, drivers, []driver.Driver{{Name: TCP, Probe: tcp.Usable}})
}

// Names returns the name of every fabric.
func Names() (names []string) {
	for _, f := range candidates() {
		names = append(names, f.Name)
	}
	return names
}

func probeShm(func(string) string) (string, error) {
	return "shared memory, between the ranks of a host", shm.Usable()
}

// A Choice is the fabrics that the settings allow.
type Choice struct {
	// Allowed has their names, best first.
	Allowed []string
	// Setting is the NAME="value" that chose them, or empty.
	Setting string

	named []string // those that must be usable
}

// Allows reports whether the job may use a fabric.
func (c Choice) Allows(name string) bool { return slices.Contains(c.Allowed, name) }

// AllowsNetwork reports whether the job may use anything but shared memory.
func (c Choice) AllowsNetwork() bool { return !slices.Equal(c.Allowed, []string{Shm}) }

// Requires reports whether a setting names the fabric, so that the job must not do without it.
func (c Choice) Requires(name string) bool { return slices.Contains(c.named, name) }

// Read returns the choice, or an error if it names a fabric that is unknown or unusable.
// A fabric that is merely allowed is not examined, since most jobs never need it.
func Read(getenv func(string) string) (Choice, error) {
	c, err := parse(getenv)
	if err == nil {
		err = tcp.CheckSettings(getenv)
	}
	if err != nil {
		return Choice{}, err
	}
	for _, f := range candidates() {
		if c.Requires(f.Name) {
			if _, err := f.Probe(getenv); err != nil {
				return Choice{}, c.unusable(f.Name, err)
			}
		}
	}
	return c, nil
}

func (c Choice) unusable(name string, cause error) error {
	return fmt.Errorf("%s: %s is not usable: %w", c.Setting, name, cause)
}

// Survey examines every fabric.
func Survey(getenv func(string) string) []Status {
	c, choiceErr := parse(getenv)
	var statuses []Status
	for _, f := range candidates() {
		uses, err := f.Probe(getenv)
		status := Status{Name: f.Name}
		switch {
		case choiceErr != nil:
			status.Why = choiceErr.Error()
		case err != nil:
			status.Why = err.Error()
		case !c.Allows(f.Name):
			status.Why = c.Setting + " leaves it out"
		default:
			status.Usable, status.Why = true, uses
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// intelFabrics is Intel MPI's variable: a fabric, or one for inside a host and one for between hosts.
var intelFabrics = settings.Text{Name: "I_MPI_FABRICS"}

// intelNetworks has Intel MPI's names for interfaces to a network. Each allows TCP and some devices, and
// requires nothing, so a script from another cluster still runs.
var intelNetworks = []string{anyDevice, "tmi", "dapl", "ofa"}

const anyDevice = "ofi"

// namesFor returns the words that allow a fabric.
func namesFor(f driver.Driver) []string {
	switch f.Name {
	case Shm:
		return []string{Shm}
	case TCP:
		return slices.Concat([]string{TCP}, intelNetworks)
	}
	return slices.Concat([]string{f.Name, anyDevice}, f.IntelNames)
}

func parse(getenv func(string) string) (Choice, error) {
	var c Choice
	var known []string
	for _, f := range candidates() {
		known = append(known, f.Name)
	}
	setting, accepted := settings.Fabrics, known
	if setting.Read(getenv) == "" {
		setting, accepted = intelFabrics, slices.Concat(known, intelNetworks)
	}
	if setting.Read(getenv) == "" {
		return Choice{Allowed: known}, nil
	}
	c.Setting = fmt.Sprintf("%s=%.200q", setting.Name, setting.Read(getenv))
	for _, word := range setting.Words(getenv) {
		for name := range strings.SplitSeq(strings.ToLower(word), ":") {
			if !slices.Contains(accepted, name) {
				return Choice{}, setting.Refuse(getenv, "there is no fabric %.40q: choose from %s", name, strings.Join(accepted, ", "))
			}
			c.named = append(c.named, name)
		}
	}
	for _, f := range candidates() {
		if slices.ContainsFunc(namesFor(f), c.Requires) {
			c.Allowed = append(c.Allowed, f.Name)
		}
	}
	if len(c.Allowed) == 0 {
		return Choice{}, setting.Refuse(getenv, "it names no fabric")
	}
	return c, nil
}
