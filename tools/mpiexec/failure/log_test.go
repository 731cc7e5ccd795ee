package failure

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCauseIsBlamedEvenIfItIsReportedLast(t *testing.T) {
	of := func(kind Kind, status int) *entry { return &entry{Report: Report{Kind: kind, Status: status}} }
	crash, abort := of(RankLeft, 139), of(RankAborted, 7)
	follower, fatal := of(RankLeft, 7), of(RankAborted, 1)
	lost, interrupted := of(HostLost, 1), &entry{Report: Report{Status: 130}, afterSignal: true}

	assert.Same(t, abort, firstFailure([]*entry{follower, abort}))
	assert.Same(t, lost, firstFailure([]*entry{fatal, lost}))
	assert.Same(t, crash, firstFailure([]*entry{interrupted, {awaited: true}, crash}))
	assert.Same(t, crash, firstFailure([]*entry{crash, abort}))
	assert.Same(t, abort, firstFailure([]*entry{abort, crash, lost}))
	assert.Nil(t, firstFailure(nil))
}

func TestLateReportKeepsItsPlace(t *testing.T) {
	var log Log
	log.Expect(1)
	log.Expect(0)
	log.Add(Report{Host: 0, Status: 3, Text: "second"})
	log.Add(Report{Host: 1, Status: 2, Text: "first"})
	status, text := log.Result()
	assert.Equal(t, 2, status)
	assert.Equal(t, "first", text)
}
