package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/place"
)

// setBinding reads Open MPI's UNIT[:QUALIFIER]..., and Hydra's UNIT:COUNT and user:0+2,1+3.
func setBinding(p *parser, text string) error {
	unit, rest, _ := strings.Cut(strings.ToLower(text), ":")
	options := p.command.Bind
	options.Listed = nil
	var err error
	switch unit {
	case "user":
		for share := range strings.SplitSeq(rest, ",") {
			ids := bind.ParseList(strings.ReplaceAll(share, "+", ","))
			if ids == nil {
				return errors.New("expected each rank's CPUs, as in user:0+1,2+3")
			}
			options.Listed = append(options.Listed, ids)
		}
		rest = ""
	case "cpu-list": // each rank gets one of -cpu-list if they are ordered, or else all
		if options.Policy = bind.None; strings.Contains(rest, "ordered") {
			options.Policy = bind.HardwareThread
		}
	default:
		if options.Policy, err = bind.ParsePolicy(unit); err != nil {
			return err
		}
	}
	for _, qualifier := range strings.FieldsFunc(rest, func(r rune) bool { return r == ':' || r == ',' }) {
		switch qualifier {
		case "overload-allowed", "overload", "no-overload", "if-supported", "ordered":
		case "report":
			options.Report = true
		default:
			if options.Width, err = parseWidth(qualifier); err != nil {
				return fmt.Errorf("unknown qualifier %.80q", qualifier)
			}
		}
	}
	p.command.Bind = options
	return nil
}

func parseWidth(text string) (int, error) {
	width, err := strconv.ParseUint(text, 10, 16)
	if err != nil || width == 0 {
		return 0, errors.New("expected a number of cores")
	}
	return int(width), nil
}

func setWidth(p *parser, text string) (err error) {
	p.command.Bind.Width, err = parseWidth(text)
	return err
}

func setCPUs(p *parser, list string) error {
	if p.command.Bind.Only = bind.ParseList(list); p.command.Bind.Only == nil {
		return errors.New("expected CPUs such as 0-3,8")
	}
	return nil
}

// setMapping reads [UNIT | ppr:COUNT:UNIT][:QUALIFIER]...
func setMapping(p *parser, text string) error {
	words := strings.Split(strings.ToLower(text), ":")
	count := ""
	if words[0] == "ppr" {
		if len(words) < 3 {
			return errors.New("expected ppr:COUNT:UNIT")
		}
		count, words = words[1], words[2:]
	}
	unit, qualifiers := words[0], words[1:]
	if strings.Contains(unit, "=") {
		unit, qualifiers = "", words
	}
	err := p.mapBy(unit, count)
	for _, word := range qualifiers {
		if strings.HasPrefix(word, "pe-list=") {
			err = errors.Join(err, setCPUs(p, word[len("pe-list="):]))
			continue
		}
		for qualifier := range strings.SplitSeq(word, ",") {
			if err == nil {
				err = p.qualifyMapping(qualifier)
			}
		}
	}
	return err
}

func (p *parser) mapBy(unit, count string) error {
	rules := &p.command.Place
	switch {
	case unit == "node" && count != "":
		return setPerHost(p, count)
	case unit == "node":
		rules.Cyclic = true
		return nil
	case count == "" && slices.Contains([]string{"", "slot", "seq", "core", "hwthread", "board", "machine"}, unit):
		rules.Cyclic, p.threads = false, p.threads || unit == "hwthread"
		return nil
	}
	spread, err := bind.ParsePolicy(unit)
	if err != nil || spread < bind.HardwareThread {
		return errors.New("expected slot, node, hwthread, core, l2cache, l3cache, numa, socket or ppr:COUNT:UNIT")
	}
	if count != "" {
		if p.perUnit, err = parseRanks(count); err != nil {
			return err
		}
	}
	p.command.Bind.Spread, p.command.Bind.Cyclic = spread, count == ""
	return nil
}

func (p *parser) qualifyMapping(qualifier string) error {
	switch name, value, _ := strings.Cut(qualifier, "="); name {
	case "pe":
		return setWidth(p, value)
	case "oversubscribe", "nooversubscribe":
		p.command.Place.Strict = name == "nooversubscribe"
	case "nolocal":
		p.command.Place.NoLocal = true
	case "hwtcpus", "corecpus":
		p.threads = name == "hwtcpus"
	case "span":
		p.command.Place.Cyclic, p.command.Place.Numbering = true, place.HostByHost
	case "display":
		p.command.ShowMap = true
	case "", "inherit", "noinherit", "ordered":
	default:
		if setWidth(p, qualifier) != nil { // as in Hydra's core:2
			return fmt.Errorf("unknown qualifier %.80q", qualifier)
		}
	}
	return nil
}

func setRanking(p *parser, text string) error {
	order, _, _ := strings.Cut(strings.ToLower(text), ":")
	if _, err := bind.ParsePolicy(order); err != nil && !slices.Contains([]string{"slot", "node", "fill", "span"}, order) {
		return errors.New("expected slot, node, fill, span or a unit such as core")
	}
	p.rankOrder = order
	return nil
}

// settleBinding combines the options that may come in any order.
func (p *parser) settleBinding() {
	options, rules := &p.command.Bind, &p.command.Place
	if p.perUnit > 0 {
		options.Units = bind.Count(options.Spread)
		rules.PerHost = p.perUnit * options.Units
	}
	if options.Width > 0 && options.Policy == bind.Auto {
		options.Policy = bind.Core
		if p.threads {
			options.Policy = bind.HardwareThread
		}
	}
	switch p.rankOrder {
	case "":
	case "node":
		rules.Numbering = place.InTurn
	default:
		unit, _ := bind.ParsePolicy(p.rankOrder)
		rules.Numbering, options.Cyclic = place.HostByHost, unit > bind.Core || p.rankOrder == "span"
	}
}
