package main

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestAnEditMustFitExactlyOnce(t *testing.T) {
	sources := fstest.MapFS{"p/a.go": {Data: []byte("one two two both")}, "p/b.go": {Data: []byte("three both")}}

	texts, err := apply([]edit{{"p/*.go", "one", "1"}, {"p/a.go", "1 two", "3"}}, sources)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"p/a.go": "3 two both"}, texts)

	for want, e := range map[string]edit{
		`p/a.go has "three" 0 times, not once`: {"p/a.go", "three", ""},
		`p/a.go has "two" 2 times, not once`:   {"p/a.go", "two", ""},
		`p/*.go has "both" 2 times, not once`:  {"p/*.go", "both", ""},
		`p/c.go has "one" 0 times, not once`:   {"p/c.go", "one", ""},
	} {
		_, err := apply([]edit{e}, sources)
		require.EqualError(t, err, want)
	}
}
