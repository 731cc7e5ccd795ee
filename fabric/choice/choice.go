// Package choice decides which fabrics a job may use, from its settings and from what the host has.
package choice

import (
	"fmt"
	"slices"
	"strings"

	"dunlin/core/settings"
	"dunlin/fabric/shm"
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

type candidate struct {
	name  string
	probe func(getenv func(string) string) (uses string, _ error)
}

// candidates has shared memory, and then the networks, best first.
var candidates = []candidate{
	{Shm, func(func(string) string) (string, error) {
		return "shared memory, between the ranks of a host", shm.Usable()
	}},
	{TCP, tcp.Usable},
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
	for _, f := range candidates {
		if c.Requires(f.name) {
			if _, err := f.probe(getenv); err != nil {
				return Choice{}, fmt.Errorf("%s: %s is not usable: %w", c.Setting, f.name, err)
			}
		}
	}
	return c, nil
}

// Survey examines every fabric.
func Survey(getenv func(string) string) []Status {
	c, choiceErr := parse(getenv)
	var statuses []Status
	for _, f := range candidates {
		uses, err := f.probe(getenv)
		status := Status{Name: f.name}
		switch {
		case choiceErr != nil:
			status.Why = choiceErr.Error()
		case err != nil:
			status.Why = err.Error()
		case !c.Allows(f.name):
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

// someNetwork has Intel MPI's names for interfaces to whatever network the cluster has.
var someNetwork = []string{"ofi", "tmi", "dapl", "ofa"}

func parse(getenv func(string) string) (Choice, error) {
	var c Choice
	var known []string
	for _, f := range candidates {
		known = append(known, f.name)
	}
	setting, accepted := settings.Fabrics, known
	if setting.Read(getenv) == "" {
		setting, accepted = intelFabrics, slices.Concat(known, someNetwork)
	}
	if setting.Read(getenv) == "" {
		return Choice{Allowed: known}, nil
	}
	c.Setting = fmt.Sprintf("%s=%.200q", setting.Name, setting.Read(getenv))
	anyNetwork := false
	for _, word := range setting.Words(getenv) {
		for name := range strings.SplitSeq(strings.ToLower(word), ":") {
			if !slices.Contains(accepted, name) {
				return Choice{}, setting.Refuse(getenv, "there is no fabric %.40q: choose from %s", name, strings.Join(accepted, ", "))
			}
			anyNetwork = anyNetwork || slices.Contains(someNetwork, name)
			c.named = append(c.named, name)
		}
	}
	c.Allowed = slices.DeleteFunc(known, func(name string) bool {
		return !c.Requires(name) && (name == Shm || !anyNetwork)
	})
	if len(c.Allowed) == 0 {
		return Choice{}, setting.Refuse(getenv, "it names no fabric")
	}
	return c, nil
}
