package mpitest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
)

// T is the part of testing.T that is needed by checks which the benchmark also makes.
type T interface {
	Helper()
	Context() context.Context
	TempDir() string
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	FailNow()
}

// Attempt runs checks outside a test, and returns their failures. Their folders are made in dir, and stay.
func Attempt(ctx context.Context, dir string, checks func(T)) error {
	a, done := &attempt{ctx: ctx, dir: dir}, make(chan struct{})
	go func() {
		defer close(done)
		checks(a)
	}()
	<-done
	return a.err
}

type attempt struct {
	ctx context.Context
	dir string
	err error
}

func (a *attempt) Helper()                  {}
func (a *attempt) Context() context.Context { return a.ctx }
func (a *attempt) Logf(string, ...any)      {}

func (a *attempt) TempDir() string {
	dir, err := os.MkdirTemp(a.dir, "")
	if err != nil {
		a.Fatalf("%v", err)
	}
	return dir
}

func (a *attempt) Errorf(format string, args ...any) {
	a.err = errors.Join(a.err, fmt.Errorf(format, args...))
}

func (a *attempt) Fatalf(format string, args ...any) {
	a.Errorf(format, args...)
	a.FailNow()
}

func (a *attempt) FailNow() {
	if a.err == nil {
		a.err = errors.New("a check failed")
	}
	runtime.Goexit()
}
