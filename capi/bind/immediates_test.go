package bind

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/capi/frame"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// objectsFor lays out an object for each predefined handle of an ABI whose handles are addresses: evenly spaced
// as in a library, with some elsewhere, as an executable's copies are.
func objectsFor(a *abi, random *rand.Rand) (objects []frame.Object) {
	if a.predefined != nil {
		return nil
	}
	next, size := 0x7f00<<32|uintptr(random.Uint32())&^63, uintptr(32)<<random.IntN(8)
	for s := noSet + 1; s < setKeyval; s++ {
		for id := nulls[s]; id < nulls[s]+256; id++ {
			if _, exists := a.numbers.out[s](id); !exists {
				continue
			}
			if next += size; random.IntN(10) == 0 {
				next += uintptr(random.Uint32()) &^ 63
			}
			objects = append(objects, frame.Object{Address: next, ID: id})
		}
	}
	return objects
}

// Generated code finds an object in ways of its own, and checkArguments must refuse just what it does.
func TestDirectTranslationsAgreeWithTheDescribed(t *testing.T) {
	for _, a := range abis {
		for seed := range uint64(20) {
			random := rand.New(rand.NewPCG(seed, 1))
			b := newBinding(t, a, objectsFor(a, random))
			values := []int64{0, -1, 1 << 31, 1 << 32, int64(random.Uint64()), int64(random.Int32()), frame.HandlePointer}
			for _, d := range b.dialects {
				for s := noSet + 1; s <= setKeyval; s++ {
					first := d.handles.value(handle.Make(kindOf[s], 0))
					values = append(values, first-1, first, first+5000, first+5000+1<<32, first+handle.Serials-1, first+handle.Serials)
					for id := nulls[s]; seed == 0 && id < nulls[s]+256; id++ {
						values = append(values, d.fromCore(s, id))
					}
				}
			}
			for _, value := range append(values, b.values[:]...) {
				checkTranslations(t, b, value)
			}
		}
	}
}

func checkTranslations(t *testing.T, b *Binding, value int64) {
	// inSet is what a table of the set's objects could hold.
	inSet := func(d *dialect, s set, id int64) int64 {
		if h := handle.ID(id); int64(h) == id && h.Dynamic() && h.Kind() == kindOf[s] && int64(h.Serial()) >= d.handles[h.Kind()].first {
			return id
		} else if _, predefined := b.abi.numbers.out[s](id); predefined {
			return id
		}
		return 0
	}
	inC := b.dialects[frame.C]
	for s := noSet + 1; s < setKeyval; s++ {
		if s == setFile { // always described
			continue
		}
		// MPICH's null message is its null request, but no frame holds a message by value.
		if want, got := inSet(inC, s, inC.toCore(s, value)), inSet(inC, s, int64(b.id(value))); want != got && s != setMessage {
			t.Fatalf("%s: %#x in set %d is %#x, not %#x", b.abi.name, value, s, got, want)
		}
		for _, d := range b.dialects {
			want, got := inSet(d, s, d.toCore(s, value)), inSet(d, s, d.addedID(s, value))
			if want != got && (handle.ID(want).Dynamic() || handle.ID(got).Dynamic()) {
				t.Fatalf("%s: %#x in a variable of set %d is %#x, not %#x", b.abi.name, value, s, got, want)
			}
		}
	}
	if want, got := inC.toCore(setKeyval, value), int64(b.keyval(value)); want != got {
		t.Fatalf("%s: the keyval %#x is %#x, not %#x", b.abi.name, value, got, want)
	}
}

func TestEveryObjectIsFoundWhereverItIsLoaded(t *testing.T) {
	for seed := range uint64(200) {
		a := abiNamed("openmpi")
		objects := objectsFor(a, rand.New(rand.NewPCG(seed, 2)))
		require.Greater(t, len(objects), 100)
		var table immediates
		table.fill(a, append(objects, frame.Object{Address: 0x404040, ID: std.INT})) // a second name
		require.EqualValues(t, std.INT, table.id(0x404040))
		for _, object := range objects {
			address, _ := table.predefinedValue(object.ID)
			if int64(table.id(int64(object.Address))) != object.ID || address != int64(object.Address) || table.id(address+8) != 0 {
				t.Fatalf("seed %d: %#x is not at just %#x", seed, object.ID, object.Address)
			}
		}
	}
}

func TestRanksAndTags(t *testing.T) {
	for _, a := range abis {
		b := newBinding(t, a, objectsFor(a, rand.New(rand.NewPCG(1, 3))))
		for s, direct := range map[set]*negatives{setRank: &b.ranks, setTag: &b.tags} {
			for _, value := range []int64{-1 << 31, std.UNDEFINED, -9, -8, -5, -4, -3, -2, -1, 0, 1, 1<<31 - 1} {
				for _, d := range b.dialects {
					require.EqualValues(t, d.toCore(s, value), direct.toCore(value), "%s, %d", a.name, value)
					require.EqualValues(t, d.fromCore(s, value), direct.fromCore(int32(value)), "%s, %d", a.name, value)
				}
			}
		}
	}
}

func TestTablesNeedNoRelocation(t *testing.T) {
	var check func(of reflect.Type)
	check = func(of reflect.Type) {
		switch of.Kind() {
		case reflect.Array:
			check(of.Elem())
		case reflect.Struct:
			for field := range of.Fields() {
				check(field.Type)
			}
		default:
			require.LessOrEqual(t, of.Kind(), reflect.Uint64, "%v is not a number", of)
		}
	}
	check(reflect.TypeOf(functionRows))
	check(reflect.TypeOf(paramRows))
}
