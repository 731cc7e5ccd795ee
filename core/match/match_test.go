package match

import (
	"cmp"
	"flag"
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
	sources := []int32{0, 1, buckets, 2*buckets + 1} // pairs that share a bucket
	tags := []int32{0, 1, 1<<31 - 1}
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
			owner := rapid.IntRange(0, made).Draw(t, "owner")
			if r := take(&posted, func(r *entry) bool { return r.Owner == owner }); r != nil {
				q.Unpost(r)
			}
		}
		withdraw := func(t *rapid.T) {
			source, from := rapid.SampledFrom(sources).Draw(t, "source"), rapid.IntRange(0, made).Draw(t, "from")
			want := take(&held, func(m *entry) bool { return m.Source == source && m.Owner >= from })
			require.Same(t, want, q.FindHeld(source, func(owner int) bool { return owner >= from }))
			if want != nil {
				q.Release(want)
			}
		}
		for range 5 { // for longer histories than one Repeat makes
			t.Repeat(map[string]func(*rapid.T){"receive": receive, "arrive": arrive, "cancel": cancel, "withdraw": withdraw})
		}
	})
}
