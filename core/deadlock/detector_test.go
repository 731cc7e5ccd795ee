package deadlock

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func waiting(rank Rank, from ...Rank) *Statement {
	return &Statement{Rank: rank, Waits: []Wait{{Needs: []Need{{From: RanksOf(from...)}}}}}
}

func with(s *Statement, change func(*Statement)) *Statement {
	change(s)
	return s
}

func TestAStatementDoesNotGrowWithThreadsThatWaitAlike(t *testing.T) {
	from := func(rank Rank) []Need { return []Need{{From: RanksOf(rank)}} }
	var s Statement
	for range 800 {
		s.Add(Wait{Needs: from(1)})
	}
	require.Len(t, s.Waits, mostAtPlace)
	for _, other := range []Wait{
		{}, {Needs: from(2)}, {Needs: from(1), Any: true},
		{Needs: []Need{{From: RanksOf(1), Internal: true}}}, {Needs: []Need{{From: RanksOf(1), Bufferable: true}}},
	} {
		require.True(t, s.Add(other), other)
		require.False(t, s.Add(other), other)
	}
}

func TestProofs(t *testing.T) {
	final := func(s *Statement) { s.Final = true }
	internal := func(s *Statement) { s.Waits[0].Needs[0].Internal = true }
	alsoNine := func(s *Statement) { s.Waits[0].Needs = append(s.Waits[0].Needs, Need{From: RanksOf(9)}) }
	behindNine := func(s *Statement) { s.Background = RanksOf(9) }
	for name, c := range map[string]struct {
		statements []*Statement // rank 9 is running
		stuck      []Rank
	}{
		"a pair and one behind it":     {[]*Statement{waiting(0, 1), waiting(1, 0), waiting(2, 0), waiting(3, 9)}, []Rank{0, 1, 2}},
		"a wildcard":                   {[]*Statement{waiting(0, 1, 9), waiting(1, 0)}, nil},
		"all of two":                   {[]*Statement{with(waiting(0, 1), alsoNine), waiting(1, 0)}, []Rank{0, 1}},
		"any of two":                   {[]*Statement{with(with(waiting(0, 1), alsoNine), func(s *Statement) { s.Waits[0].Any = true }), waiting(1, 0)}, nil},
		"a frame in flight":            {[]*Statement{waiting(0, 1), with(waiting(1, 0), func(s *Statement) { s.Sent = map[Rank]uint32{0: 1} })}, nil},
		"an old statement":             {[]*Statement{with(waiting(0, 1), func(s *Statement) { s.Handled = map[Rank]uint32{1: 1} }), waiting(1, 0)}, nil},
		"a collective in progress":     {[]*Statement{with(waiting(0, 1), internal), with(waiting(1, 0), behindNine)}, nil},
		"one that is beside the point": {[]*Statement{waiting(0, 1), with(waiting(1, 0), behindNine)}, []Rank{0, 1}},
		"the last barrier":             {[]*Statement{waiting(0, 1), with(waiting(1, 9), final)}, []Rank{0, 1}},
		"only the last barrier":        {[]*Statement{waiting(0, 9), with(waiting(1, 9), final)}, nil},
		"a barrier that one has left":  {[]*Statement{with(waiting(0, 1), func(s *Statement) { s.Finals = 1 }), with(waiting(1, 9), final)}, nil},
	} {
		statements := map[Rank]*Statement{}
		for _, s := range c.statements {
			statements[s.Rank] = s
		}
		require.Equal(t, c.stuck, prove(statements).ranks(), name)
	}
}

// detect runs ranks that wait as they say for 20 paces, or run if they say nothing.
func detect(statements []*Statement) (findings []*Finding, messages int) {
	var detectors []*Detector
	for rank := range Rank(len(statements)) {
		detectors = append(detectors, New(rank, Rank(len(statements)), time.Second, func(to Rank, data []byte) {
			messages++
			detectors[to].Receive(rank, data)
		}))
	}
	for tick := range 2000 {
		now := time.Unix(1, 0).Add(time.Duration(tick) * 10 * time.Millisecond)
		for rank, d := range detectors {
			if statements[rank] != nil && d.Due(now) {
				if f := d.Step(now, statements[rank]); f != nil {
					findings = append(findings, f)
				}
			}
		}
	}
	return findings, messages
}

func TestTrafficGrowsWithTheRanksAndOneOfThemReports(t *testing.T) {
	const size = 64
	var everyone []Rank
	for rank := range Rank(size) {
		everyone = append(everyone, rank)
	}
	for name, c := range map[string]struct {
		waitsFor func(Rank) []Rank
		running  Rank
		findings int
	}{
		"wildcards behind a slow rank": {func(Rank) []Rank { return everyone }, 40, 0},
		"a chain behind a slow rank":   {func(r Rank) []Rank { return []Rank{r + 1} }, size - 1, 0},
		"wildcards":                    {func(Rank) []Rank { return everyone }, -1, 1},
		"many pairs":                   {func(r Rank) []Rank { return []Rank{r ^ 1} }, 0, 1},
	} {
		statements := make([]*Statement, size)
		for _, rank := range everyone {
			if rank != c.running {
				statements[rank] = waiting(rank, c.waitsFor(rank)...)
			}
		}
		findings, messages := detect(statements)
		require.Len(t, findings, c.findings, name)
		require.Less(t, messages, 3*20*size, name)
	}
}

func TestReportsOn256RanksFitAScreen(t *testing.T) {
	const size = 256
	for want, c := range map[string]struct{ waitsFor, place func(Rank) Rank }{
		"0 -> 1 -> 2 -> 3 -> ... -> 253 -> 254 -> 255 -> 0": {func(r Rank) Rank { return (r + 1) % size }, func(Rank) Rank { return 0 }},
		"ranks 3-255: also in that call 0":                  {func(r Rank) Rank { return r ^ 1 }, func(Rank) Rank { return 0 }},
		"in 62 other calls":                                 {func(r Rank) Rank { return r ^ 1 }, func(r Rank) Rank { return r % 64 }},
		"ranks 6-255: in 250 other calls":                   {func(r Rank) Rank { return r ^ 1 }, func(r Rank) Rank { return r }},
	} {
		statements := map[Rank]*Statement{}
		for rank := range Rank(size) {
			statements[rank] = with(waiting(rank, c.waitsFor(rank)), func(s *Statement) {
				w := &s.Waits[0]
				w.Name, w.Call, w.Needs[0].Text = fmt.Sprint("call ", c.place(rank)), "MPI_Recv()", fmt.Sprint("rank ", c.waitsFor(rank))
				s.Hints = []string{"has a message that fits but for its tag"}
			})
		}
		report := (&Finding{Certain: true, proof: prove(statements), others: statements, size: size}).Report(false)
		require.Contains(t, report, want)
		require.Less(t, strings.Count(report, "\n"), 24, report)
	}
}

func FuzzReceive(f *testing.F) {
	seed, _ := json.Marshal(message{Answer: waiting(1, 0)})
	f.Add(seed)
	f.Add([]byte(`{"Question":3}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		d := New(0, 2, time.Second, func(to Rank, _ []byte) { require.Equal(t, Rank(1), to) })
		for second := range int64(12) {
			if second%2 == 0 {
				d.Receive(1, data)
			}
			if finding := d.Step(time.Unix(second, 0), waiting(0, 1)); finding != nil {
				require.Contains(t, finding.Report(true), "deadlock")
			}
		}
	})
}

func TestOneRankWarnsOfBuffering(t *testing.T) {
	statements := make([]*Statement, 64)
	for rank := range Rank(len(statements)) {
		statements[rank] = with(waiting(rank, rank^1), func(s *Statement) { s.Withholds, s.Waits[0].Needs[0].Bufferable = true, true })
	}
	findings, _ := detect(statements)
	require.Len(t, findings, 1)
	require.True(t, findings[0].Unbuffered)

	// Buffering would not help ranks that also wait for a message.
	for _, s := range statements {
		s.Waits[0].Needs = append(s.Waits[0].Needs, Need{From: RanksOf(s.Rank ^ 1)})
	}
	findings, _ = detect(statements)
	require.Len(t, findings, 1)
	require.True(t, findings[0].Certain)
}
