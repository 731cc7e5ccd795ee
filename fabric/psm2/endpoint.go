package psm2

// #include "library.h"
import "C"

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/dl"
	"dunlin/fabric/sys/mem"
)

// An endpoint is the library, as Go calls it. Only one thread at a time may.
type endpoint struct {
	c      *C.struct_endpoint
	queued int // receives in c.to_post
}

// An address is a connected peer's psm2_epaddr_t.
type address uintptr

// faults are the signals that a thread raises by itself, and so must not block.
var faults = []unix.Signal{unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE}

// openEndpoint loads the library, which sees the settings that the program's environment lacks.
// No signal can interrupt the driver meanwhile, and the library's own thread inherits that mask.
func openEndpoint(path string, key [16]byte, settings map[string]string) (e *endpoint, err error) {
	e = &endpoint{c: mem.Static[C.struct_endpoint]()}
	dl.WithSignalsBlocked(func() {
		defer ignoreLeaks()()
		defer addSettings(settings)()
		if err = e.load(path); err == nil {
			result, cause := C.dunlin_psm2_open(e.c, (*C.uint8_t)(&key[0]))
			err = e.checkOpen(result, cause)
		}
	}, faults...)
	return e, err
}

func (e *endpoint) load(path string) error {
	if isSet("HFI_BACKTRACE") {
		defer keepActions(unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGABRT, unix.SIGINT, unix.SIGTERM)()
	}
	f, functions := &e.c.psm2, map[string]*dl.Function{}
	for name, field := range map[string]**[0]byte{
		"init": &f.init, "finalize": &f.finalize, "error_register_handler": &f.error_register_handler, "error_get_string": &f.error_get_string,
		"ep_open_opts_get_defaults": &f.ep_open_opts_get_defaults, "ep_open": &f.ep_open, "ep_connect": &f.ep_connect, "ep_close": &f.ep_close,
		"mq_init": &f.mq_init, "mq_finalize": &f.mq_finalize, "mq_isend": &f.mq_isend, "mq_irecv": &f.mq_irecv, "mq_ipeek": &f.mq_ipeek, "mq_test": &f.mq_test,
	} {
		functions["psm2_"+name] = (*dl.Function)(unsafe.Pointer(field))
	}
	if err := dl.Load(path, dl.Local, functions); err != nil {
		return fmt.Errorf("cannot load its library, so install libpsm2 or add its folder to LD_LIBRARY_PATH: %w", err)
	}
	return nil
}

func (e *endpoint) check(result C.uint) error {
	if result == C.RESULT_OK {
		return nil
	}
	return errors.New(strings.TrimSpace(C.GoString(C.dunlin_psm2_explain(e.c, result))))
}

// checkOpen adds the driver's answer, which the library leaves out of its error.
func (e *endpoint) checkOpen(result C.uint, driver error) error {
	err := e.check(result)
	switch {
	case err == nil:
		return nil
	case result == C.RESULT_DEVICE_FAILURE && errors.Is(driver, unix.EBUSY):
		return fmt.Errorf("%w (%w)", errNoContext, driver)
	case result == C.RESULT_NO_PORTS || strings.Contains(strings.ToLower(err.Error()), "context"):
		return fmt.Errorf("%w (%w)", errNoContext, err)
	case result == C.RESULT_DEVICE_FAILURE && driver != nil:
		err = fmt.Errorf("%w: %w", err, driver)
	}
	return fmt.Errorf("%w (PSM2_TRACEMASK=3 shows more): %w", errNoEndpoint, err)
}

func (e *endpoint) id() uint64 { return uint64(e.c.id) }

var errNoAnswer = errors.New("it does not answer, so it is stopped or its link is down (PSM2_CONNECT_TIMEOUT sets the seconds to wait, and 0 no limit)")

// connect waits until the peer's library has answered, or for PSM2_CONNECT_TIMEOUT if that is set.
func (e *endpoint) connect(id uint64) (address, error) {
	var peer C.uintptr_t
	result := C.dunlin_psm2_connect(e.c, C.uint64_t(id), &peer)
	if result == C.RESULT_TIMEOUT {
		return 0, errNoAnswer
	}
	address(peer).ignoreLeak()
	return address(peer), e.check(result)
}

// send and receive give the library memory, which the caller keeps alive until the operation has finished.
func (e *endpoint) send(to address, t tag, data []byte, context uintptr) error {
	return e.check(C.dunlin_psm2_send(e.c, C.uintptr_t(to), C.uint64_t(t), C.uintptr_t(mem.Addr(data)), C.uint32_t(len(data)), C.uintptr_t(context)))
}

// receive takes effect at the next post or turn.
func (e *endpoint) receive(t, mask tag, room []byte, context uintptr) (err error) {
	if e.queued == C.BATCH {
		err = e.post()
	}
	e.c.to_post[e.queued] = C.struct_receive{
		tag: C.uint64_t(t), mask: C.uint64_t(mask), room: C.uintptr_t(mem.Addr(room)), length: C.uint32_t(len(room)), context: C.uintptr_t(context),
	}
	e.queued++
	return err
}

func (e *endpoint) post() error {
	result := C.dunlin_psm2_post(e.c, C.int(e.queued))
	e.queued = 0
	return e.check(result)
}

// turn polls, and returns the number of operations that have finished.
func (e *endpoint) turn() (int, error) {
	n := C.dunlin_psm2_turn(e.c, C.int(e.queued))
	if e.queued = 0; n < 0 {
		return 0, e.check(C.uint(-n))
	}
	return int(n), nil
}

// finished describes one of them, until the next turn.
func (e *endpoint) finished(i int) (t tag, length int, context uintptr, _ error) {
	s := &e.c.finished[i]
	return tag(s.tag), int(s.received), uintptr(s.context), e.check(s.result)
}

func (e *endpoint) close() (err error) {
	dl.WithSignalsBlocked(func() { err = e.check(C.dunlin_psm2_close(e.c)) }, faults...)
	return err
}
