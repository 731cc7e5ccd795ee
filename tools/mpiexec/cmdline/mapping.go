package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/place"
)

// setMapping reads [UNIT | ppr:COUNT:UNIT][:QUALIFIER]...
func setMapping(p *parser, text string) error {
	words := strings.Split(text, ":")
	count := ""
	if strings.EqualFold(words[0], "ppr") {
		if len(words) < 3 || words[1] == "" {
			return errors.New("expected ppr:COUNT:UNIT")
		}
		count, words = words[1], words[2:]
	}
	unit, qualifiers := strings.ToLower(words[0]), words[1:]
	if strings.Contains(unit, "=") {
		unit, qualifiers = "", words
	}
	if err := p.mapBy(unit, count); err != nil {
		return err
	}
	for _, word := range qualifiers {
		if err := p.qualifyMapping(unit, word); err != nil {
			return err
		}
	}
	if unit == "rankfile" && p.command.Ranked == nil {
		return errors.New("expected rankfile:file=FILE")
	}
	return nil
}

func (p *parser) mapBy(unit, count string) error {
	rules, options := &p.command.Place, &p.command.Bind
	switch {
	case count != "" && p.variable != "" && p.has("ppn"):
		return errors.New("the number of ranks on each host is given already")
	case unit == "node" && count != "":
		return setPerNode(p, count)
	case count != "":
	case unit == "" || unit == "rankfile":
		return nil
	case unit == "node":
		rules.Cyclic = true
		return nil
	case slices.Contains([]string{"slot", "seq", "core", "hwthread", "board", "machine"}, unit):
		rules.Cyclic, rules.Sequential, p.threads = false, unit == "seq", p.threads || unit == "hwthread"
		p.mapUnit = map[string]bind.Policy{"core": bind.Core, "hwthread": bind.HardwareThread}[unit]
		return nil
	}
	spread, err := bind.ParsePolicy(unit)
	if err != nil || spread < bind.HardwareThread {
		return errors.New("expected slot, node, seq, hwthread, core, l2cache, l3cache, numa, socket, ppr:COUNT:UNIT or rankfile:file=FILE")
	}
	perUnit := 0
	if count != "" {
		if perUnit, err = parseRanks(count); err != nil {
			return err
		}
		if rules.PerHost > 0 {
			return errTwoCounts
		}
		rules.Unit, rules.Capped = spread, true
		p.note("ppn", "")
	}
	options.Spread, options.Cyclic, options.PerUnit, rules.PerUnit = spread, count == "", perUnit, perUnit
	return nil
}

// qualifyMapping reads what is between two colons.
func (p *parser) qualifyMapping(unit, word string) error {
	name, value, _ := strings.Cut(word, "=")
	switch name = strings.ToLower(name); {
	case name == "pe-list":
		return means("cpu-set", "%s")(p, value)
	case name == "file" && unit == "rankfile":
		return means("rankfile", "%s")(p, value)
	case name == "file" && unit == "seq":
		p.command.Hosts = nil
		return means("hostfile", "%s")(p, value)
	}
	for qualifier := range strings.SplitSeq(strings.ToLower(word), ",") {
		if err := p.applyQualifier(unit, qualifier); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) applyQualifier(unit, qualifier string) error {
	switch name, value, _ := strings.Cut(qualifier, "="); name {
	case "pe":
		if p.variable != "" && p.has("cpus-per-rank") {
			return nil
		}
		return means("cpus-per-rank", "%s")(p, value)
	case "oversubscribe", "nooversubscribe":
		if p.variable == "" || !p.has("oversubscribe") && !p.has("nooversubscribe") {
			return means(name, "")(p, "")
		}
	case "nolocal":
		p.command.Place.NoLocal = true
	case "hwtcpus", "corecpus":
		p.threads = name == "hwtcpus"
	case "span":
		p.command.Place.Cyclic, p.command.Place.Numbering = true, place.HostByHost
	case "display":
		p.command.ShowMap = true
	case "ordered":
		p.ordered = true
	case "inherit":
		p.warn("ignoring the qualifier inherit: spawned jobs are placed by their info keys")
	case "", "noinherit":
	default: // as in Hydra's core:2
		step, err := parseWidth(qualifier)
		if policy, _ := bind.ParsePolicy(unit); err != nil || policy < bind.HardwareThread || p.command.Bind.PerUnit > 0 {
			return fmt.Errorf("unknown qualifier %.80q", qualifier)
		}
		p.command.Bind.Step = step
	}
	return nil
}

var errTwoCounts = errors.New("both -ppn and ppr give the number of ranks on each host: leave one out")

func setPerHost(p *parser, text string) error {
	count, err := parseRanks(text)
	switch earlier := p.command.Place.PerHost; {
	case err != nil:
		return err
	case p.command.Place.PerUnit > 0:
		return errTwoCounts
	case len(p.command.Programs) > 0 && earlier != 0 && earlier != count:
		return fmt.Errorf("it holds for the whole job, and is %d already: give each program -host NAME:SLOTS", earlier)
	}
	p.command.Place.PerHost = count
	return nil
}

// setPerNode is Open MPI's form, which is also a limit.
func setPerNode(p *parser, count string) error {
	err := means("ppn", "%s")(p, count)
	p.command.Place.Capped = p.command.Place.Capped || err == nil
	return err
}

func setRanking(p *parser, text string) error {
	order, qualifier, _ := strings.Cut(strings.ToLower(text), ":")
	if _, err := bind.ParsePolicy(order); err != nil && !slices.Contains([]string{"slot", "node", "fill", "span"}, order) {
		return errors.New("expected slot, node, fill, span or a unit such as core")
	}
	if qualifier != "" && qualifier != "span" && qualifier != "fill" {
		return fmt.Errorf("unknown qualifier %.80q", qualifier)
	}
	if order == "span" || qualifier == "span" && order != "node" {
		p.warn("-rank-by %s numbers the ranks across each host's units, but one host after another", text)
	}
	p.rankOrder, p.rankFill = order, qualifier == "fill"
	return nil
}

func (p *parser) resolveRanking() {
	options, rules := &p.command.Bind, &p.command.Place
	switch p.rankOrder {
	case "":
		return
	case "node":
		rules.Numbering = place.InTurn
		return
	}
	unit, _ := bind.ParsePolicy(p.rankOrder)
	rules.Numbering = place.HostByHost
	options.Cyclic = !p.rankFill && (unit > bind.Core || p.rankOrder == "span")
	switch {
	case unit <= bind.Core || p.rankFill || options.Spread == unit:
	case options.Spread == bind.Auto:
		options.Spread = unit
	default:
		p.warn("-rank-by %s numbers the ranks by the unit of -map-by instead", p.rankOrder)
	}
}
