package mpitest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// DefaultTimeout bounds a command that sets no limit of its own.
const DefaultTimeout = 2 * time.Minute

// gracePeriod is the time a launcher gets to end its ranks before it is killed.
const gracePeriod = 5 * time.Second

// ErrTimeout reports a command that was stopped because it ran too long.
var ErrTimeout = errors.New("timed out")

// Command is a process to run: an MPI job or any other program.
type Command struct {
	Args    []string      // the program and its arguments
	Env     []string      // NAME=value, added to this process's environment
	Dir     string        // empty: the current directory
	Stdin   io.Reader     // nil: empty
	Timeout time.Duration // zero: DefaultTimeout

	install string // advice for when the program is missing
}

// Result is what a command left behind.
type Result struct {
	Args           []string
	Stdout, Stderr string
	Status         int // the exit status, or 128 plus the signal that killed it
	Elapsed        time.Duration
	Details        string // the indented lines under mpiexec's messages, which Stderr leaves out
}

// WithEnv returns c with more NAME=value settings.
func (c Command) WithEnv(settings ...string) Command {
	c.Env = slices.Concat(c.Env, settings)
	return c
}

// Getenv stands in for an environment of NAME=value settings. The last for a name holds, as in a Command.
func Getenv(settings ...string) func(string) string {
	values := map[string]string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

// Cmd returns c unstarted, for a caller that needs its pipes or its process id.
// It gets a process group of its own, which is told to end when ctx does.
func (c Command) Cmd(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Stdin = c.Dir, c.Stdin
	cmd.Env = append(cmd.Environ(), c.Env...)
	// Outside our group it would miss a Ctrl-C, hence the parent-death signal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	// SIGTERM comes first: vendors' launchers put ranks where only they can reach them.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = gracePeriod
	return cmd
}

// Run runs c to its end. A nonzero exit status is a result, not an error.
func (c Command) Run(ctx context.Context) (Result, error) {
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w after %v", ErrTimeout, timeout))
	defer cancel()

	var stdout, stderr strings.Builder
	cmd := c.Cmd(ctx)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		if c.install != "" {
			err = fmt.Errorf("%w: %s", err, c.install)
		}
		return Result{Args: c.Args}, err
	}
	err := cmd.Wait()
	result := Result{c.Args, stdout.String(), stderr.String(), shellStatus(cmd.ProcessState), time.Since(start), ""}
	result.setDetailsApart()

	var exit *exec.ExitError
	switch {
	case err == nil, errors.As(err, &exit) && ctx.Err() == nil:
		return result, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // usually no member is left
	return result, err
}

var detailedMessage = regexp.MustCompile(`(?m)^(mpiexec: .*\n)((?:  .*\n)+)`)

func (r *Result) setDetailsApart() {
	for _, match := range detailedMessage.FindAllStringSubmatch(r.Stderr, -1) {
		r.Details += match[2]
	}
	r.Stderr = detailedMessage.ReplaceAllString(r.Stderr, "$1")
}

func shellStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// Run runs c, and fails the test if it cannot start or does not end in time.
func Run(t T, c Command) Result {
	t.Helper()
	CheckNeeds(t, slices.Concat(c.Args, c.Env)...)
	result, err := c.Run(t.Context())
	if err != nil {
		t.Fatalf("%v\n%v", err, result)
	}
	return result
}

// RequireSuccess fails the test unless the exit status is zero.
func (r Result) RequireSuccess(t T) Result {
	t.Helper()
	if r.Status != 0 {
		t.Fatalf("%v", r)
	}
	return r
}

// String shows the command, its status and the end of each output stream.
func (r Result) String() string {
	return fmt.Sprintf("%s: exit status %d\n--- stdout\n%s--- stderr\n%s",
		strings.Join(r.Args, " "), r.Status, tail(r.Stdout), tail(r.Stderr+r.Details))
}

func tail(text string) string {
	const limit = 4000
	if len(text) <= limit {
		return text
	}
	return "..." + text[len(text)-limit:]
}

// RequireProgram returns the path of a program, or fails the test with advice
// such as "install the Debian package netpipe-mpich2".
func RequireProgram(t T, name, advice string) string {
	t.Helper()
	CheckNeeds(t, name)
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v: %s", err, advice)
	}
	return path
}
