package check

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/fabric"
)

func TestWarningsOf256RanksAreMerged(t *testing.T) {
	var findings []Finding
	for rank := range fabric.Peer(256) {
		own := []fabric.Peer{rank}
		findings = append(findings, Finding{"shared", fmt.Sprint("a leak\n  rank ", rank), 2, own}, Finding{fmt.Sprint(rank), "a rare one", 1, own})
	}
	messages := Summarise(findings)
	require.Len(t, messages, mostPrinted+1)
	require.Equal(t, "warning: a leak (512 times, on ranks 0-255)\n  rank 0", messages[0])
	require.Equal(t, "warning: 237 rarer warnings are not shown", messages[mostPrinted])
}
