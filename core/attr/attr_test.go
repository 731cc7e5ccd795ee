package attr

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/handle"
)

type disposals map[*Key]int

func (d disposals) DisposeOfKey(key *Key) { d[key]++ }

type entry struct {
	key  *Key
	word int64
}

// Values are shared with duplicates and used again, and neither may show.
func TestListsAgreeWithPlainOnes(t *testing.T) {
	for seed := range uint64(20) {
		random, disposed := rand.New(rand.NewPCG(seed, 0)), disposals{}
		var deleted, wantDeleted []int64
		keys := make([]*Key, 1+random.IntN(24))
		for i := range keys {
			keys[i] = &Key{ID: handle.ID(i), Users: 1, Owner: disposed}
			if random.IntN(2) == 0 {
				keys[i].Copy = func(c Call) (*Value, error) { return c.Value, nil }
			}
			if random.IntN(2) == 0 {
				keys[i].Delete = func(c Call) error {
					deleted = append(deleted, c.Value.Word)
					return nil
				}
			}
		}
		var lists [3]List
		var models [3][]entry
		drop := func(at int, key *Key) {
			if i := slices.IndexFunc(models[at], func(e entry) bool { return e.key == key }); i >= 0 {
				if key.Delete != nil {
					wantDeleted = append(wantDeleted, models[at][i].word)
				}
				models[at] = slices.Delete(models[at], i, i+1)
			}
		}
		empty := func(at int) {
			require.NoError(t, lists[at].Clear(0))
			for len(models[at]) > 0 {
				drop(at, models[at][len(models[at])-1].key)
			}
		}
		for word := range int64(500) {
			at, key := random.IntN(len(lists)), keys[random.IntN(len(keys))]
			switch step, from := random.IntN(40), (at+1)%len(lists); {
			case step == 0:
				empty(at)
				require.NoError(t, lists[from].CopyTo(0, &lists[at]))
				models[at] = slices.DeleteFunc(slices.Clone(models[from]), func(e entry) bool { return e.key.Copy == nil })
			case step < 10:
				require.NoError(t, lists[at].Delete(0, key))
				drop(at, key)
			default:
				require.NoError(t, lists[at].Set(0, key, Value{Word: word}))
				drop(at, key)
				models[at] = append(models[at], entry{key, word})
			}
			for at, model := range models {
				if lists[at].Len() != len(model) || slices.ContainsFunc(model, func(e entry) bool { return lists[at].Get(e.key).Word != e.word }) {
					t.Fatalf("seed %d, step %d: list %d is wrong", seed, word, at)
				}
			}
		}
		for _, key := range keys {
			key.Release()
		}
		for at := range lists {
			empty(at)
		}
		require.Equal(t, wantDeleted, deleted)
		for _, key := range keys {
			require.Equal(t, 1, disposed[key])
		}
	}
}
