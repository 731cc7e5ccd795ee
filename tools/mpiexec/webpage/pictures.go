package webpage

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"maps"
	"math"
	"slices"
	"time"

	"dunlin/core/profile"
)

// An axis lays ranks out in cells. In a large job, neighbours share one.
type axis struct {
	Cells, PerCell int
	Ticks          []tick
}

type tick struct {
	Rank int
	At   string // how far along the axis
}

func newAxis(ranks int) axis {
	const mostCells, mostTicks = 512, 16
	a := axis{PerCell: (ranks + mostCells - 1) / mostCells}
	a.Cells = (ranks + a.PerCell - 1) / a.PerCell
	step := 1
	for ranks > step*mostTicks {
		step *= 2
	}
	for rank := 0; rank < ranks; rank += step {
		a.Ticks = append(a.Ticks, tick{rank, fmt.Sprintf("%.2f%%", 100*(float64(rank/a.PerCell)+0.5)/float64(a.Cells))})
	}
	return a
}

// balance compares the ranks by their time outside MPI, since those that have less work wait inside.
type balance struct {
	axis
	Bars        []bar
	Least, Most extreme
	Mean        time.Duration
}

type bar struct {
	Label          string
	Outside, InMPI time.Duration
}

// Excess is by how much the busiest rank is above the mean.
func (b balance) Excess() time.Duration { return b.Most.Time - b.Mean }

func (p *Page) balance() balance {
	b, known := balance{axis: newAxis(p.Ranks), Least: extreme{Time: math.MaxInt64}}, 0
	b.Bars = make([]bar, b.Cells)
	for number, r := range p.ranks {
		if r.reports == 0 {
			continue
		}
		own := extreme{number, r.outside()}
		if own.Time < b.Least.Time {
			b.Least = own
		}
		if own.Time > b.Most.Time || known == 0 {
			b.Most = own
		}
		if shared := &b.Bars[number/b.PerCell]; own.Time >= shared.Outside {
			*shared = bar{fmt.Sprintf("rank %d on %s", number, r.host), own.Time, r.elapsed - own.Time}
		}
		b.Mean, known = b.Mean+own.Time, known+1
	}
	b.Mean /= time.Duration(max(known, 1))
	return b
}

type traffic struct {
	axis
	Total       profile.Tally
	Least, Most uint64 // bytes in a cell that has messages
	Image       template.URL
	Heaviest    []pair
	Pairs       int
}

type pair struct {
	From, To int
	profile.Tally
}

func (p *Page) traffic() traffic {
	const mostPairs = 16
	t := traffic{axis: newAxis(p.Ranks)}
	cells, pairs := map[image.Point]uint64{}, map[[2]int]pair{}
	for _, r := range p.Reports {
		for _, flow := range r.Sent {
			old := pairs[[2]int{r.Rank, flow.To}]
			pairs[[2]int{r.Rank, flow.To}] = pair{r.Rank, flow.To, profile.Tally{Messages: old.Messages + flow.Messages, Bytes: old.Bytes + flow.Bytes}}
			cells[image.Pt(flow.To/t.PerCell, r.Rank/t.PerCell)] += flow.Bytes
			t.Total.Messages, t.Total.Bytes = t.Total.Messages+flow.Messages, t.Total.Bytes+flow.Bytes
		}
	}
	if t.Pairs = len(pairs); t.Pairs == 0 {
		return t
	}
	t.Heaviest = slices.SortedFunc(maps.Values(pairs), func(a, b pair) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.Messages, a.Messages), a.From-b.From, a.To-b.To)
	})[:min(t.Pairs, mostPairs)]
	amounts := slices.Collect(maps.Values(cells))
	t.Least, t.Most = slices.Min(amounts), slices.Max(amounts)
	t.Image = t.draw(cells)
	return t
}

// draw gives each cell a pixel, whose shade follows the logarithm of its bytes. The ends are those of the page's legend.
func (t *traffic) draw(cells map[image.Point]uint64) template.URL {
	picture := image.NewNRGBA(image.Rect(0, 0, t.Cells, t.Cells))
	low, high := math.Log1p(float64(t.Least)), math.Log1p(float64(t.Most))
	for at, amount := range cells {
		depth := 1.0
		if high > low {
			depth = (math.Log1p(float64(amount)) - low) / (high - low)
		}
		mix := func(light, dark float64) uint8 { return uint8(light + depth*(dark-light)) }
		picture.Set(at.X, at.Y, color.NRGBA{mix(0xc6, 0x08), mix(0xdb, 0x30), mix(0xef, 0x6b), 0xff})
	}
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // to memory, and of a size that is valid
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes()))
}
