package cmdline

import (
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"dunlin/tools/mpiexec/bind"
)

// These are the actions of Intel MPI's I_MPI_PIN variables.

func stopPinning(p *parser, _ string) error {
	p.unpinned = true
	return means("bind-to", "none")(p, "")
}

// setDomain reads UNIT, SIZE[:LAYOUT], where a size counts hardware threads, or [MASK,...].
func setDomain(p *parser, domain string) error {
	if masks, found := strings.CutPrefix(domain, "["); found {
		return setMasks(p, strings.TrimSuffix(masks, "]"))
	}
	size, layout, _ := strings.Cut(strings.ToLower(domain), ":")
	if size == "omp" {
		if size, _, _ = strings.Cut(p.lookup("OMP_NUM_THREADS"), ","); size == "" {
			size = "none"
		}
	}
	if size == "node" {
		size = "none"
	}
	if _, err := strconv.Atoi(size); err == nil {
		size = "hwthread:" + size
	}
	if size == "" || same("bind-to")(p, size) != nil {
		return errors.New("expected omp, auto, core, cache2, cache3, numa, socket, node, a number or [MASK,...]")
	}
	p.command.Bind.Forced, p.command.Bind.ByNumber = size == "auto", layout == "platform"
	if !slices.Contains([]string{"", "compact", "platform"}, layout) {
		p.warn("ignoring :%.80s in I_MPI_PIN_DOMAIN: each rank gets neighbouring CPUs", layout)
	}
	return nil
}

func setMasks(p *parser, list string) error {
	var listed [][]int
	for text := range strings.SplitSeq(strings.ToLower(list), ",") {
		mask, ok := new(big.Int).SetString(strings.TrimPrefix(strings.TrimSpace(text), "0x"), 16)
		if !ok || mask.Sign() <= 0 {
			return errors.New("expected masks of CPUs in hexadecimal, such as [0f,f0]")
		}
		var ids []int
		for id := range mask.BitLen() {
			if mask.Bit(id) == 1 {
				ids = append(ids, id)
			}
		}
		listed = append(listed, ids)
	}
	p.command.Bind.Listed, p.command.Bind.ListedBy = listed, p.variable
	p.note("bind-to", list)
	return nil
}

func setProcessors(p *parser, list string) error {
	if unit, known := map[string]string{"all": "hwthread", "allcores": "core", "allsocks": "socket"}[strings.ToLower(list)]; known {
		return means("bind-to", unit)(p, "")
	}
	ids := bind.ParseList(strings.ReplaceAll(list, " ", ""))
	if ids == nil {
		return errors.New("expected all, allcores, allsocks or CPUs such as 0-3,8")
	}
	p.command.Bind.Listed, p.command.Bind.ListedBy = slices.Collect(slices.Chunk(ids, 1)), p.variable
	p.note("bind-to", list)
	return nil
}

func excludeProcessors(p *parser, list string) error {
	if p.unpinned {
		p.warn("ignoring %s, since I_MPI_PIN turns pinning off", p.variable)
	} else if p.command.Bind.Excluded = bind.ParseList(strings.ReplaceAll(list, " ", "")); p.command.Bind.Excluded == nil {
		return errNoCPUs
	}
	return nil
}

func setPinOrder(p *parser, order string) error {
	options := &p.command.Bind
	switch order = strings.ToLower(order); {
	case options.Policy == bind.None || order == "compact":
	case options.Listed != nil || options.Spread != bind.Auto:
		return errors.New("the order is given already")
	case order == "scatter":
		options.Spread, options.Cyclic = bind.Socket, true
	case order != "bunch":
		return errors.New("expected bunch, compact or scatter")
	case options.Policy == bind.HardwareThread || options.Policy == bind.Core: // the others are spread evenly anyway
		options.Spread = bind.Socket
	}
	return nil
}

// checkPinCell accepts the unit that is in use.
func checkPinCell(p *parser, cell string) error {
	options := p.command.Bind
	byThread := options.Policy == bind.HardwareThread || options.Listed != nil
	if cell = strings.ToLower(cell); options.Policy == bind.None || cell == "unit" && byThread || cell == "core" && !byThread {
		return nil
	}
	return errors.New("-bind-to core or -bind-to hwthread chooses the unit")
}
