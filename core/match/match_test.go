package match

import (
	"cmp"
	"flag"
	"math/bits"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")) }

type entry = Entry[int]

func fits(receive, message *entry) bool {
	return (receive.Source == AnySource || receive.Source == message.Source) &&
		(receive.Tag == AnyTag || receive.Tag == message.Tag)
}

// take removes and returns the first entry that is wanted, or nil.
func take(list *[]*entry, wanted func(*entry) bool) *entry {
	i := slices.IndexFunc(*list, wanted)
	if i < 0 {
		return nil
	}
	found := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	return found
}

// The model is two plain lists, searched from the front.
func TestMatchesLikeTwoLists(t *testing.T) {
	sources := []int32{0, 1, 2, 16, 1<<31 - 1}
	tags := []int32{0, 1, 2, 3, 4, 5, 6, 7, 1 << 16, 1<<31 - 1}
	var indexed [2]uint8
	rapid.Check(t, func(t *rapid.T) {
		var q Queues[int, int]
		var posted, held []*entry
		made := 0
		draw := func(t *rapid.T, sources, tags []int32) *entry {
			made++
			return &entry{Source: rapid.SampledFrom(sources).Draw(t, "source"), Tag: rapid.SampledFrom(tags).Draw(t, "tag"), Owner: made}
		}
		receive := func(t *rapid.T) {
			r := draw(t, append(sources, AnySource), append(tags, AnyTag))
			want := take(&held, func(m *entry) bool { return fits(r, m) })
			require.Same(t, want, q.FindMessage(r.Source, r.Tag))
			if want != nil {
				q.Release(want)
			} else {
				q.Post(r)
				posted = append(posted, r)
			}
		}
		arrive := func(t *rapid.T) {
			m := draw(t, sources, tags)
			want := take(&posted, func(r *entry) bool { return fits(r, m) })
			require.Same(t, want, q.FindReceive(m.Source, m.Tag))
			if want != nil {
				q.Unpost(want)
			} else {
				q.Hold(m)
				held = append(held, m)
			}
		}
		cancel := func(t *rapid.T) {
			if len(posted) > 0 {
				i := rapid.IntRange(0, len(posted)-1).Draw(t, "receive")
				q.Unpost(posted[i])
				posted = slices.Delete(posted, i, i+1)
			}
		}
		withdraw := func(t *rapid.T) {
			if len(held) > 0 {
				i := rapid.IntRange(0, len(held)-1).Draw(t, "message")
				q.Release(held[i])
				held = slices.Delete(held, i, i+1)
			}
		}
		// Runs of one action make the queues long enough to be indexed, and short again.
		run := func(action func(*rapid.T)) func(*rapid.T) {
			return func(t *rapid.T) {
				for range rapid.SampledFrom([]int{1, 3, 3 * walkLimit}).Draw(t, "times") {
					action(t)
					indexed[0] |= q.posted.indexed
					indexed[1] |= q.unexpected.indexed
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){"receive": run(receive), "arrive": run(arrive), "cancel": run(cancel), "withdraw": run(withdraw)})
	})
	require.Equal(t, [2]uint8{1 << byBoth, 1<<views - 1}, indexed)
}

const many = 100_000

// A pattern gives the envelope of each of many messages, and of the receive that is meant for it.
type pattern func(i int32) (message, receive [2]int32)

var patterns = map[string]pattern{
	"distinct tags":    func(i int32) (_, _ [2]int32) { return [2]int32{3, i}, [2]int32{3, i} },
	"spaced tags":      func(i int32) (_, _ [2]int32) { return [2]int32{3, i << 14}, [2]int32{3, i << 14} },
	"distinct sources": func(i int32) (_, _ [2]int32) { return [2]int32{i, 3}, [2]int32{i, AnyTag} },
	"a few envelopes":  func(i int32) (_, _ [2]int32) { return [2]int32{i * 4 / many, 0}, [2]int32{i * 4 / many, 0} },
	"all wildcards": func(i int32) (_, _ [2]int32) {
		return [2]int32{i, i}, [][2]int32{{i, i}, {AnySource, i}, {i, AnyTag}}[i%3]
	},
}

// exchange queues all of one side in order, and then matches the other side in the given order.
func exchange(q *Queues[int, int], entries []entry, envelopes pattern, order []int, expected bool) (matched int) {
	for i := range entries {
		e := &entries[i]
		if message, receive := envelopes(int32(i)); expected {
			e.Source, e.Tag = receive[0], receive[1]
			q.Post(e)
		} else {
			e.Source, e.Tag = message[0], message[1]
			q.Hold(e)
		}
	}
	for _, i := range order {
		if message, receive := envelopes(int32(i)); expected {
			if e := q.FindReceive(message[0], message[1]); e != nil {
				q.Unpost(e)
				matched++
			}
		} else if e := q.FindMessage(receive[0], receive[1]); e != nil {
			q.Release(e)
			matched++
		}
	}
	return matched
}

func backward(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = n - 1 - i
	}
	return order
}

func TestStepsGrowWithTheNumberOfMessages(t *testing.T) {
	entries := make([]entry, many)
	for orderName, order := range map[string][]int{"backward": backward(many), "shuffled": rand.New(rand.NewPCG(1, 1)).Perm(many)} {
		for name, envelopes := range patterns {
			for _, expected := range []bool{true, false} {
				var q Queues[int, int]
				require.Equal(t, many, exchange(&q, entries, envelopes, order, expected))
				steps := float64(q.posted.steps+q.unexpected.steps) / many
				t.Logf("%s, %s, expected %t: %.2f steps a message", name, orderName, expected, steps)
				require.Less(t, steps, 4.0)
			}
		}
	}
}

// A probe or an unwanted message keeps the index in use while the queue grows.
func TestStepsWhileAnIndexGrows(t *testing.T) {
	var q Queues[int, int]
	for i, entries := 0, make([]entry, many); i < many; i++ {
		entries[i].Tag = int32(i)
		q.Hold(&entries[i])
		require.Nil(t, q.FindMessage(0, int32(i+1)))
	}
	require.Less(t, q.unexpected.steps, 4*many)
	require.Len(t, q.unexpected.indexes[byBoth], 1<<bits.Len(many))
}

func TestShortQueuesHaveNoIndexAndLongOnesKeepTheirs(t *testing.T) {
	var q Queues[int, int]
	for _, n := range []int{walkLimit, 1000} {
		entries, order := make([]entry, n), backward(n)
		require.Zero(t, testing.AllocsPerRun(1, func() {
			exchange(&q, entries, patterns["all wildcards"], order, true)
			exchange(&q, entries, patterns["all wildcards"], order, false)
		}))
		require.Equal(t, n > walkLimit, q.posted.indexes != nil || q.unexpected.indexes != nil)
	}
}
