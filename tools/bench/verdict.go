package main

import (
	"fmt"
	"math"
)

// A verdict sets Dunlin's median in one case against the fastest peer's. A missing time is zero.
type verdict struct {
	benchCase
	ours, theirs float64
	fastest      string
}

// judge takes the first contender for Dunlin.
func judge(c benchCase, contenders []*contender) verdict {
	v := verdict{benchCase: c}
	v.ours, _ = contenders[0].median(c)
	for _, peer := range contenders[1:] {
		if seconds, ok := peer.median(c); ok && (v.theirs == 0 || seconds < v.theirs) {
			v.theirs, v.fastest = seconds, peer.Name
		}
	}
	return v
}

func (v verdict) compared() bool { return v.ours > 0 && v.theirs > 0 }
func (v verdict) ratio() float64 { return v.ours / v.theirs }

// misses goes by the ratio as it is shown. A failure on Dunlin misses too.
func (v verdict) misses() bool {
	return v.ours == 0 || v.compared() && exceeds(v.ratio(), v.target)
}

func exceeds(ratio, target float64) bool { return math.Round(100*ratio) > math.Round(100*target) }

func (v verdict) cell() string {
	if !v.compared() {
		return "-"
	}
	return boldIf(v.misses(), fmt.Sprintf("%.2f", v.ratio()))
}

func boldIf(misses bool, text string) string {
	if misses {
		return "**" + text + "**"
	}
	return text
}
