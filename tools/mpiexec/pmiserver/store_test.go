package pmiserver

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/boot/pmi"
)

// A wire joins a store to its parent, and holds its requests until the test lets them through.
type wire struct {
	parent, child *Store
	fetches       []Key
}

func (w *wire) Put(key Key, value string) { w.parent.Put(key, value) }
func (w *wire) Fetch(key Key)             { w.fetches = append(w.fetches, key) }
func (w *wire) Arrive(world int)          { w.parent.Barrier(world, func() { w.child.Release(world) }) }

func (w *wire) deliver() {
	for _, key := range w.fetches {
		w.parent.Get(key, func(value string, found bool) { w.child.Found(key, value, found) })
	}
	w.fetches = nil
}

func TestHostFetchesOnlyWhatItsRanksAskForAndOnce(t *testing.T) {
	w := &wire{parent: NewStore("", 2, nil)}
	w.child = NewStore("", 2, w)
	var events []string
	answer := func(value string, found bool) { events = append(events, fmt.Sprint(value, " ", found)) }
	proceed := func() { events = append(events, "out") }

	w.parent.Put(Key{Name: "wanted"}, "1")
	w.parent.Put(Key{Name: "unwanted"}, "2")
	w.child.Barrier(0, proceed)
	w.child.Barrier(0, proceed)
	require.Empty(t, events)
	w.parent.Barrier(0, proceed)

	w.child.Get(Key{Name: "wanted"}, answer)
	w.child.Get(Key{Name: "wanted"}, answer)
	w.child.Get(Key{World: 1, Name: "wanted"}, answer)
	require.Len(t, w.fetches, 2)
	w.deliver()
	w.child.Get(Key{Name: "wanted"}, answer)
	require.Equal(t, []string{"out", "out", "out", "1 true", "1 true", " false", "1 true"}, events)
	require.Empty(t, w.fetches)
	require.Len(t, w.child.values, 1)
}

func TestLongMappingIsServedInParts(t *testing.T) {
	var hosts []int
	for rank := range 1000 {
		hosts = append(hosts, rank*rank%1009)
	}
	mapping := pmi.FormatMapping(hosts)
	store := NewStore(mapping, 1, &wire{})
	served, err := pmi.JoinMapping(pmi.MappingKey, func(name string) (text string, err error) {
		err = errors.New("no answer")
		store.Get(Key{World: 3, Name: name}, func(value string, _ bool) { text, err = value, nil })
		require.Less(t, len(text), pmi.ValueMax)
		return text, err
	})
	require.NoError(t, err)
	require.Equal(t, mapping, served)
	require.Greater(t, len(mapping), 2*pmi.ValueMax)
}
