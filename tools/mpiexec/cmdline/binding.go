package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dunlin/tools/mpiexec/bind"
)

// A placement holds the options that resolveBinding combines once all are known.
type placement struct {
	threads     bool        // a CPU is a hardware thread, not a core
	cores       int         // for each rank, from PE= or -cpus-per-rank
	mapUnit     bind.Policy // the core or hardware thread of -map-by
	ordered     bool        // each rank gets the next CPU of -cpu-set
	rankOrder   string      // the value of -rank-by
	rankFill    bool
	unpinned    bool // by I_MPI_PIN
	noScheduler bool
}

// jobWide are the flags that Open MPI would apply to one program.
var jobWide = strings.Fields("map-by rank-by bind-to cpus-per-rank cpu-set rankfile")

// setBinding reads Open MPI's UNIT[:QUALIFIER]..., and Hydra's UNIT:COUNT and user:0+2,1+3.
func setBinding(p *parser, text string) error {
	unit, rest, _ := strings.Cut(strings.ToLower(text), ":")
	options, ordered := p.command.Bind, p.ordered
	options.Listed, options.Width, options.ByNumber = nil, 0, unit == "rr"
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
	case "cpu-list": // each rank gets all of -cpu-list, unless they are ordered
		options.Policy = bind.None
	case "": // only qualifiers
	default:
		if options.Policy, err = bind.ParsePolicy(unit); err != nil {
			return err
		}
	}
	for _, qualifier := range strings.FieldsFunc(rest, func(r rune) bool { return r == ':' || r == ',' }) {
		switch qualifier {
		case "if-supported": // it always is
		case "overload-allowed", "overload":
			options.Overload = bind.AllowOverload
		case "no-overload":
			options.Overload = bind.RefuseOverload
		case "ordered":
			ordered = true
		case "report":
			options.Report = true
		default:
			if options.Width, err = parseWidth(qualifier); err != nil {
				return fmt.Errorf("unknown qualifier %.80q", qualifier)
			}
		}
	}
	p.command.Bind, p.ordered = options, ordered
	return nil
}

func parseWidth(text string) (int, error) {
	width, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil || width == 0 {
		return 0, errors.New("expected a number of cores")
	}
	return int(width), nil
}

func setWidth(p *parser, text string) error {
	cores, err := parseWidth(text)
	if err == nil {
		p.cores = cores
	}
	return err
}

var errNoCPUs = errors.New("expected CPUs such as 0-3,8")

func setCPUs(p *parser, list string) error {
	ids := bind.ParseList(list)
	if ids == nil {
		return errNoCPUs
	}
	p.command.Bind.Only = ids
	return nil
}

// resolveBinding combines the options that may come in any order.
func (p *parser) resolveBinding() {
	options := &p.command.Bind
	p.resolveWidth()
	if p.mapUnit != bind.Auto && options.Spread == bind.Auto {
		// One unit after another is the default order only for ranks that get such units.
		if options.Step > 1 || options.Policy > bind.None && options.Policy != p.mapUnit && options.Width == 0 {
			options.Spread, options.Cyclic = p.mapUnit, true
		}
	}
	p.resolveRanking()
	switch {
	case p.ordered && options.Only == nil:
		p.warn("ignoring the qualifier ordered: no -cpu-list gives the CPUs")
	case p.ordered:
		options.Listed, options.Width = slices.Collect(slices.Chunk(options.Only, max(p.cores, 1))), 0
	case options.Listed != nil && p.cores > 0:
		p.warn("PE=%d does not bind the ranks, since their CPUs are listed", p.cores)
	}
	if options.Listed != nil && options.Spread != bind.Auto {
		p.warn("the unit of -map-by or -rank-by does not decide where ranks are bound, since their CPUs are listed")
	}
	p.resolveRankfile()
}

// resolveWidth applies PE=, which unlike a count after -bind-to also uses up a host.
func (p *parser) resolveWidth() {
	options, rules := &p.command.Bind, &p.command.Place
	if p.threads && rules.PerUnit == 0 {
		rules.Unit = bind.HardwareThread
	}
	if options.Policy == bind.Auto && max(p.cores, options.Width) > 0 || p.cores > 0 && options.Policy == bind.Core {
		if options.Policy = bind.Core; p.threads {
			options.Policy = bind.HardwareThread
		}
	}
	switch rules.Width = p.cores; {
	case p.cores == 0 || options.Listed != nil || p.ordered:
	case options.Policy == bind.None || options.Policy > bind.Core:
		p.warn("PE=%d does not bind the ranks, since -bind-to names neither core nor hwthread", p.cores)
	default:
		if options.Width > 0 && options.Width != p.cores {
			p.warn("PE=%d takes the place of the count after -bind-to", p.cores)
		}
		if options.Width = p.cores; options.Policy == bind.HardwareThread && rules.PerUnit == 0 {
			rules.Unit = bind.HardwareThread
		}
	}
}
