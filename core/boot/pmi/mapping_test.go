package pmi

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseMapping(t *testing.T) {
	for text, want := range map[string][]int{
		"(vector,(0,1,1))":                   {0, 0, 0},
		"(vector,(0,2,1))":                   {0, 1, 0, 1, 0},
		"(vector,(0,2,2),(2,1,1))":           {0, 0, 1, 1, 2, 0, 0},
		"(vector,(1,1,3),(0,1,0),(0,1,1))":   {1, 1, 1, 0},
		"(vector,(0,1000000000,1000000000))": {0, 0},
	} {
		hosts, err := ParseMapping(text, len(want))
		require.NoError(t, err)
		assert.Equal(t, want, hosts, text)
	}
	for _, text := range []string{"", "(vector)", "(vector,(0,2,2)", "(vector,(0,2))", "(vector,(0,0,4))", "(vector,(-1,2,2))"} {
		_, err := ParseMapping(text, 4)
		assert.ErrorContains(t, err, "process mapping", text)
	}
}

func TestRegularLayoutsHaveShortMappings(t *testing.T) {
	block, cyclic := make([]int, 4095), make([]int, 4095)
	for rank := range block {
		block[rank], cyclic[rank] = rank/16, rank%256
	}
	assert.Equal(t, "(vector,(0,255,16),(255,1,15))", FormatMapping(block))
	assert.Equal(t, "(vector,(0,256,1))", FormatMapping(cyclic))
}

func TestLongMappingContinuesInFurtherKeys(t *testing.T) {
	hosts := make([]int, 1000)
	for rank := range hosts {
		hosts[rank] = rank * rank % 997
	}
	parts := SplitMapping(MappingKey, FormatMapping(hosts))
	require.Len(t, parts["PMI_process_mapping_2"], ValueMax-1)
	text, err := JoinMapping(MappingKey, func(key string) (string, error) {
		if parts[key] == "" {
			return "", errors.New(key)
		}
		return parts[key], nil
	})
	require.NoError(t, err)
	require.Equal(t, FormatMapping(hosts), text)
}

func FuzzParseMapping(f *testing.F) {
	f.Add("(vector,(0,2,2),(2,1,1))", uint8(7))
	f.Add("(vector,(3,1,1),(0,4,0),(1,2,9))", uint8(40))
	f.Fuzz(func(t *testing.T, text string, last uint8) {
		size := int(last) + 1
		hosts, err := ParseMapping(text, size)
		if err != nil {
			return
		}
		require.Len(t, hosts, size)
		again, err := ParseMapping(FormatMapping(hosts), size)
		require.NoError(t, err)
		require.Equal(t, hosts, again)
	})
}
