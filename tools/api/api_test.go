package api

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnOperationHasThreeForms(t *testing.T) {
	table, err := Load()
	require.NoError(t, err)
	names := func(function string) (params []string) {
		i := slices.IndexFunc(table.Functions, func(f Function) bool { return f.Name == function })
		require.NotEqual(t, -1, i, function)
		for _, p := range table.Functions[i].Params {
			params = append(params, p.Name)
		}
		return params
	}
	require.Equal(t, []string{"buf", "count", "datatype", "source", "tag", "comm", "status"}, names("Recv"))
	require.Equal(t, []string{"buf", "count", "datatype", "source", "tag", "comm", "request"}, names("Irecv"))
	require.Equal(t, names("Irecv"), names("Recv_init"))
	require.Equal(t, []string{"comm", "info", "request"}, names("Barrier_init"))
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, cause := range map[string]string{
		"\nSend buf":              `line 2: "buf" has no known kind`,
		"Send n:int | quick":      `line 1: unknown option "quick"`,
		"# note\r\nSend >>n:int":  `line 2: cannot read the parameter`,
		"Wtime | returns=seconds": `line 1: unknown kind "seconds"`,
	} {
		_, err := ParseFunctions(text, nil)
		require.ErrorContains(t, err, cause)
	}
	_, err := ParseConstants("abis standard mpich\n[Rank]\nROOT -4")
	require.ErrorContains(t, err, "line 3: want a name and 2 values")
}

func FuzzParseFunctions(f *testing.F) {
	sets, err := ParseConstants(constantsTable)
	require.NoError(f, err)
	f.Add("names Comm comm\nRecv {>buf:buffer n:count t:Datatype} comm >s:status | operation immediate")
	f.Fuzz(func(t *testing.T, text string) {
		functions, _ := ParseFunctions(text, sets)
		for _, function := range functions {
			require.NotEmpty(t, function.Name)
			require.LessOrEqual(t, function.Shared, len(function.Params))
		}
	})
}

func FuzzParseConstants(f *testing.F) {
	f.Add("abis standard mpich\n[Keyval]\nTAG_UB (501) 0x10/0x11 # note\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		sets, _ := ParseConstants(text)
		for _, set := range sets {
			for _, constant := range set.Constants {
				require.Contains(t, constant.Values, Standard)
			}
		}
	})
}

func FuzzParseExtensions(f *testing.F) {
	f.Add("abis mpich\nrefused MPIX_Comm_agree:cx # note\r\nlacks MPIX_Query_ze_support")
	f.Fuzz(func(t *testing.T, text string) {
		extensions, _ := ParseExtensions(text)
		for _, extension := range extensions {
			require.NotEmpty(t, extension.ABIs)
			require.Less(t, extension.Comm, extension.Arguments)
		}
	})
}
