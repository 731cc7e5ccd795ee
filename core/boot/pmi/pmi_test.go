package pmi

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRepliesOfOtherLaunchers(t *testing.T) {
	m, err := Parse("rc=0  value=a=b cmd=get_result msg=all is well")
	require.NoError(t, err)
	require.Equal(t, Message{"cmd": "get_result", "rc": "0", "value": "a=b", "msg": "all"}, m)
	require.False(t, m.Failed())
	require.False(t, Message{"cmd": "barrier_out"}.Failed())
	require.True(t, Message{"rc": "-1"}.Failed())

	_, err = m.Int("value")
	require.ErrorContains(t, err, "not a number")
	_, err = Parse("hello there")
	require.ErrorContains(t, err, "no command")
}

func TestDecoderRefusesAnEndlessLine(t *testing.T) {
	var d Decoder
	d.Feed([]byte("cmd=put value=" + strings.Repeat("x", LineMax)))
	_, err := d.Next()
	require.ErrorContains(t, err, "longer than")
}

func TestAddress(t *testing.T) {
	want := Address{Socket: "@job", Rank: 12}
	got, err := ParseAddress(want.String())
	require.NoError(t, err)
	require.Equal(t, want, got)

	for _, bad := range []string{"@job", "@job:-1", "@job:x", "/tmp/job:1"} {
		_, err := ParseAddress(bad)
		require.ErrorContains(t, err, AddressVariable, bad)
	}
}

func decodeAll(data []byte, step int) (messages []Message, failed bool) {
	var d Decoder
	for len(data) > 0 {
		n := min(step, len(data))
		d.Feed(data[:n])
		data = data[n:]
		for m, err := d.Next(); m != nil || err != nil; m, err = d.Next() {
			if err != nil {
				return messages, true
			}
			messages = append(messages, m)
		}
	}
	return messages, false
}

// FuzzDecoder checks that how the bytes arrive never changes what they mean.
func FuzzDecoder(f *testing.F) {
	f.Add([]byte("cmd=init pmi_version=1\ncmd=get key=%41 =\n"), uint8(3))
	f.Add([]byte("cmd=a\n\n\x00cmd="), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, step uint8) {
		whole, wholeFailed := decodeAll(data, len(data))
		pieces, piecesFailed := decodeAll(data, int(step)+1)
		require.Equal(t, whole, pieces)
		require.Equal(t, wholeFailed, piecesFailed)
		for _, m := range whole {
			require.NotEmpty(t, m.Command())
		}
	})
}

func FuzzEscapedValueSurvives(f *testing.F) {
	f.Add("a b=c\n%41%\xff\x00")
	f.Add("%")
	f.Fuzz(func(t *testing.T, value string) {
		line := string(Format("put", "value", Escape(value), "key", "k"))
		m, err := Parse(strings.TrimSuffix(line, "\n"))
		require.NoError(t, err)
		require.Len(t, m, 3)
		require.Equal(t, value, Unescape(m["value"]))
		require.LessOrEqual(t, len(Unescape(value)), len(value))
	})
}
