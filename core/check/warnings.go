package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dunlin/core/deadlock"
	"dunlin/fabric"
	"dunlin/fabric/sys/limit"
)

// Warnings wait for MPI_Finalize, where rank 0 prints each once for the whole job.

type warningKey struct {
	rule string
	site uint16      // this process's own, or else the sender's
	from fabric.Peer // whose site it is
}

type warning struct {
	first *problem
	label string // the communicator may be gone by the end
	count int
}

// mostWarnings is how many different ones a rank keeps, and the job prints.
const mostWarnings, mostPrinted = 200, 20

func (m *Monitor) warn(p *problem) {
	key := warningKey{rule: p.rule}
	for i := range p.parties {
		side := &p.parties[i]
		if side.site != 0 && !p.general && (key.site == 0 || side.process == m.Self) {
			key.site, key.from = side.site, side.process
		}
	}
	if m.warnings == nil {
		m.warnings = map[warningKey]*warning{}
	}
	if m.warnings[key] == nil && len(m.warnings) >= mostWarnings {
		key, p = warningKey{}, &problem{rule: "there were more warnings%s than a rank keeps"}
	}
	if m.warnings[key] == nil {
		label, _ := m.Comm(p.context)
		m.warnings[key] = &warning{first: p, label: label}
	}
	if !p.general {
		m.warnings[key].count++
	}
}

// WarnOfCall warns of a harmless mistake in this thread's call. In the rule, %s stands for the communicator.
func (m *Monitor) WarnOfCall(context uint32, rule, details string) {
	m.callWarnings++
	m.warn(&problem{rule: rule, context: context, parties: []party{{process: m.Self, site: m.Here(), name: "a call", details: details}}})
}

// CallWarnings counts the calls of WarnOfCall.
func (m *Monitor) CallWarnings() uint64 {
	if m == nil { // a session has not needed the fabrics yet
		return 0
	}
	return m.callWarnings
}

// HasWarnings reports whether TakeFindings has any.
func (m *Monitor) HasWarnings() bool { return len(m.warnings) > 0 }

// A Finding is a warning in words.
type Finding struct {
	Key   string // the same for the same mistake on any rank
	Text  string
	Count int
	Ranks []fabric.Peer
}

// TakeFindings returns the warnings so far. With canAsk, the other ranks are in MPI and will describe their sides.
func (m *Monitor) TakeFindings(canAsk bool) (findings []Finding) {
	warnings, deadline := m.warnings, new(limit.Limit)
	if m.warnings = nil; canAsk {
		*deadline = limit.New(5 * answerTimeout)
	}
	for key, w := range warnings {
		headline, lines := m.text(w.first, w.label, deadline)
		name, place := m.describe(key.from, key.site, new(limit.Limit))
		findings = append(findings, Finding{key.rule + name + place, strings.Join(append([]string{headline}, lines...), "\n"), w.count, []fabric.Peer{m.Self}})
	}
	return findings
}

// Summarise merges findings, which are in the order of their ranks, into messages. The commonest come first.
func Summarise(findings []Finding) (messages []string) {
	byKey := map[string]*Finding{}
	for _, f := range findings {
		if first := byKey[f.Key]; first == nil {
			byKey[f.Key] = &f
		} else {
			first.Count, first.Ranks = first.Count+f.Count, append(first.Ranks, f.Ranks...)
		}
	}
	merged := slices.SortedFunc(maps.Values(byKey), func(a, b *Finding) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Key, b.Key)) })
	for _, f := range merged[:min(len(merged), mostPrinted)] {
		headline, sides, _ := strings.Cut(f.Text, "\n")
		if f.Count > 1 {
			headline += fmt.Sprintf(" (%d times, on %v)", f.Count, deadlock.RanksOf(f.Ranks...))
		}
		messages = append(messages, strings.TrimSpace("warning: "+headline+"\n"+sides))
	}
	if rest := len(merged) - mostPrinted; rest > 0 {
		messages = append(messages, fmt.Sprintf("warning: %d rarer warnings are not shown", rest))
	}
	return messages
}
