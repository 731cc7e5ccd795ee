package mpitest

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func shell(script string) Command { return Command{Args: []string{"sh", "-c", script}} }

func TestRunReturnsStreamsAndStatus(t *testing.T) {
	command := shell(`cat; echo "$GREETING" >&2; exit 3`).WithEnv("GREETING=hello")
	command.Stdin = strings.NewReader("input")
	if result := Run(t, command); result.Stdout != "input" || result.Stderr != "hello\n" || result.Status != 3 {
		t.Fatal(result)
	}
}

func TestRunReportsSignalsAsAShellDoes(t *testing.T) {
	if result := Run(t, shell(`kill -KILL $$`)); result.Status != 128+9 {
		t.Fatal(result)
	}
}

func TestTimeoutReachesTheWholeProcessGroup(t *testing.T) {
	command := shell(`(trap 'echo child stopped; exit' TERM; sleep 600 & wait) & wait`)
	command.Timeout = time.Second
	result, err := command.Run(t.Context())
	if !errors.Is(err, ErrTimeout) || result.Stdout != "child stopped\n" {
		t.Fatal(err, result)
	}
}

func TestMissingMPISaysWhatToInstall(t *testing.T) {
	t.Setenv("DUNLIN_PEERS", t.TempDir())
	_, runError := MPICH5().Job(1, "true").Run(t.Context())
	for _, err := range []error{MPICH5().Installed(), runError} {
		if err == nil || !strings.Contains(err.Error(), "conda-forge's mpich") {
			t.Errorf("no advice in: %v", err)
		}
	}
}

func TestReportedTellsVersionsApart(t *testing.T) {
	const version = "MPICH Version:\t4.0.2\nMPICH Release date:"
	for _, m := range append(Peers(), Dunlin()) {
		if got := m.Reported(version); got != (m.ID == MPICH4().ID) {
			t.Errorf("%s: Reported = %v", m.Name, got)
		}
	}
}
