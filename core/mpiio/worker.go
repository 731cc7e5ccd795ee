package mpiio

import (
	"sync"

	"dunlin/core/p2p"
	"dunlin/fabric/sys/fifo"
)

// A job is work for the disk, and what follows it under the engine's lock.
type job struct{ work, then func() }

// Run implements p2p.Task.
func (j job) Run() { j.then() }

// A worker does a file's nonblocking jobs in their order, on a goroutine that lasts while there are any.
type worker struct {
	engine      *p2p.Engine
	outstanding int // under the engine's lock

	mutex    sync.Mutex
	waiting  fifo.Queue[job]
	finished []job
	running  bool
}

func (w *worker) submit(j job) {
	w.engine.CountOutsideWork(1)
	if w.outstanding++; w.outstanding == 1 {
		w.engine.Retry(w)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.waiting.Push(j); !w.running {
		w.running = true
		go w.run(w.engine.Waker())
	}
}

// run wakes the engine under the mutex, so that a process cannot see its last job done and unmap the futex first.
func (w *worker) run(wake func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for w.waiting.Len() > 0 {
		j := w.waiting.Pop()
		w.mutex.Unlock()
		j.work()
		w.mutex.Lock()
		w.finished = append(w.finished, j)
		wake()
	}
	w.running = false
}

// Attempt implements p2p.Attempter.
func (w *worker) Attempt() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, j := range w.finished {
		w.engine.Defer(j)
	}
	w.outstanding -= len(w.finished)
	w.engine.CountOutsideWork(-len(w.finished))
	w.finished = nil
	return w.outstanding == 0
}
