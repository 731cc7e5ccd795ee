package inspect

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestListingKeepsOddPathsWhole(t *testing.T) {
	require.Equal(t, listing{
		paths:    []string{"/a b/libx (1).so", "/lib64/ld.so"},
		notFound: []string{"liby.so"},
		errors:   []string{"p: libx.so: version `V2' not found (required by p)"},
	}, parseListing("p: libx.so: version `V2' not found (required by p)\n"+
		"p: libz.so: no version information available (required by p)\n"+
		"\tlinux-vdso.so.1 (0x00007f)\n\tlibx.so => /a b/libx (1).so (0x00007f)\n\tliby.so => not found\n\t/lib64/ld.so (0x00007f)\n"))
}

func FuzzListing(f *testing.F) {
	f.Add("\tlibx.so => /lib/libx.so (0x7f)\n\tliby.so => not found\nerror")
	f.Fuzz(func(t *testing.T, output string) {
		list := parseListing(output)
		require.LessOrEqual(t, len(list.paths)+len(list.notFound)+len(list.errors), strings.Count(output, "\n")+1)
		for _, path := range list.paths {
			require.Contains(t, output, path)
		}
	})
}

func FuzzObject(f *testing.F) {
	program, err := os.ReadFile("/bin/true")
	require.NoError(f, err)
	for _, length := range []int{0, 4, 63, 64, 1000, len(program) - 1, len(program)} {
		f.Add(program[:length])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		o, err := parseObject(bytes.NewReader(data), true)
		require.NotEqual(t, o == nil, err == nil)
		if len(data) < len(program) && bytes.HasPrefix(program, data) {
			require.ErrorIs(t, err, errDamaged)
		}
	})
}
