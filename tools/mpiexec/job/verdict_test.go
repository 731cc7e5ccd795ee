package job

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCauseIsBlamedEvenIfItsNewsComesLast(t *testing.T) {
	crash, abort := &report{Kind: rankLeft, Status: 139}, &report{Kind: rankAborted, Status: 7}
	follower, fatal := &report{Kind: rankLeft, Status: 7}, &report{Kind: rankAborted, Status: 1}
	lost, interrupted := &report{Kind: hostLost, Status: 1}, &report{Status: 130, afterSignal: true}

	assert.Same(t, abort, firstFailure([]*report{follower, abort}))
	assert.Same(t, lost, firstFailure([]*report{fatal, lost}))
	assert.Same(t, crash, firstFailure([]*report{interrupted, {awaited: true}, crash}))
	assert.Same(t, crash, firstFailure([]*report{crash, abort}))
	assert.Same(t, abort, firstFailure([]*report{abort, crash, lost}))
	assert.Nil(t, firstFailure(nil))
}
