// Package launcher tests the promises of the built mpiexec and compiler wrappers, from outside.
package launcher

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// timeout only turns a hang into a failure: nothing here should take a tenth of it.
const timeout = 60 * time.Second

var dunlin = mpitest.Dunlin()

func run(t *testing.T, ranks int, words ...string) mpitest.Result {
	t.Helper()
	return mpitest.Run(t, dunlin.Job(ranks, words...))
}

// shell is a script in which $mpiexec is the launcher, and args are $1 and so on.
func shell(script string, args ...string) mpitest.Command {
	command := mpitest.Command{Args: append([]string{"bash", "-c", script, "bash"}, args...)}
	return command.WithEnv("mpiexec=" + dunlin.Launcher[0])
}

// wrapped returns the words that run a program as "$@" in a wrapper script.
func wrapped(script string, words ...string) []string {
	return append([]string{"bash", "-c", script, "wrapper"}, words...)
}

// greetings is what hello prints when all its ranks have joined one job on Dunlin.
func greetings(size int) []string {
	all := make([]string, size)
	for rank := range all {
		all[rank] = fmt.Sprintf("Dunlin rank %d of %d sum %d app 0", rank, size, size*(size-1)/2)
	}
	return all
}

func requireLines(t *testing.T, want []string, result mpitest.Result) {
	t.Helper()
	require.ElementsMatch(t, want, mpitest.Lines(result.RequireSuccess(t).Stdout))
	require.Empty(t, result.Stderr)
}

// A live is a command that a test talks to while it runs.
type live struct {
	t      *testing.T
	cmd    *exec.Cmd
	input  *os.File
	output *os.File // stdout and stderr
	unread string
}

func start(t *testing.T, command mpitest.Command) *live {
	stdin, input, err := os.Pipe()
	require.NoError(t, err)
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	require.NoError(t, err)
	defer stdout.Close()
	return startOn(t, command, input, output, func(cmd *exec.Cmd) { cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stdout })
}

func startOn(t *testing.T, command mpitest.Command, input, output *os.File, connect func(*exec.Cmd)) *live {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	l := &live{t: t, cmd: command.Cmd(ctx), input: input, output: output}
	t.Cleanup(func() {
		cancel()
		input.Close()
		output.Close()
		_ = l.cmd.Wait() // the test may have waited already
	})
	connect(l.cmd)
	require.NoError(t, output.SetReadDeadline(time.Now().Add(timeout)))
	require.NoError(t, l.cmd.Start())
	return l
}

// expect reads up to the next match of a pattern, and returns the match and its groups.
func (l *live) expect(pattern string) []string {
	l.t.Helper()
	wanted, buffer := regexp.MustCompile(pattern), make([]byte, 4096)
	for {
		if match := wanted.FindStringSubmatch(l.unread); match != nil {
			l.unread = l.unread[wanted.FindStringIndex(l.unread)[1]:]
			return match
		}
		n, err := l.output.Read(buffer)
		require.NoError(l.t, err, "waiting for %q in %q", pattern, l.unread)
		l.unread += string(buffer[:n])
	}
}

// ready returns the pids that ranks of the linger program print.
func (l *live) ready(ranks int) []int {
	l.t.Helper()
	pids := make([]int, ranks)
	for i := range pids {
		pids[i], _ = strconv.Atoi(l.expect(`ready (\d+)\r?\n`)[1])
		// The handle names this very process, so a failed test leaves no rank and hits no other.
		rank, err := os.FindProcess(pids[i])
		require.NoError(l.t, err)
		l.t.Cleanup(func() { _ = rank.Kill() })
	}
	return pids
}

func (l *live) send(text string) {
	_, err := l.input.WriteString(text)
	require.NoError(l.t, err)
}

func (l *live) signal(sig syscall.Signal) { require.NoError(l.t, l.cmd.Process.Signal(sig)) }

// wait returns the exit status, or -1 after death by a signal, and the output that expect has not used.
func (l *live) wait() (status int, rest string) {
	l.t.Helper()
	tail, err := io.ReadAll(l.output)
	require.NotErrorIs(l.t, err, os.ErrDeadlineExceeded, "after %q", l.unread+string(tail))
	_ = l.cmd.Wait() // the status says it all
	return l.cmd.ProcessState.ExitCode(), l.unread + string(tail)
}

// state is the letter that ps shows, or "Z" for a process that has gone altogether.
func state(pid int) string {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return "Z"
	}
	return strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[0]
}

func requireState(t *testing.T, want string, pids []int) {
	t.Helper()
	for _, pid := range pids {
		require.Eventually(t, func() bool { return state(pid) == want }, timeout, 5*time.Millisecond,
			"process %d is not in state %s", pid, want)
	}
}

func requireGone(t *testing.T, pids []int) {
	t.Helper()
	requireState(t, "Z", pids)
}
