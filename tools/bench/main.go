// Bench times Dunlin beside the other MPIs that are installed, in interleaved rounds.
// It prints Markdown tables, and writes them into the manual.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"dunlin/tools/mpitest"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	if err := bench(parseOptions()); err != nil {
		log.Fatal(err)
	}
}

func bench(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	parts, err := o.chosenParts()
	if err != nil {
		return err
	}
	peers, err := o.others()
	if err != nil {
		return err
	}
	mpis := append([]mpitest.MPI{mpitest.Dunlin()}, peers...)
	dir, err := os.MkdirTemp("", "dunlin-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	var failures []error
	chosen := len(parts) > 0
	if o.wants(machinePart) && (o.writes() || o.parts == machinePart) {
		chosen, failures = true, append(failures, describeMachine(ctx, o, dir, mpis))
	}
	if o.wants(widePart) {
		start := time.Now()
		found, err := compareWide(ctx, o, dir, mpis)
		if failures = append(failures, err); found {
			chosen = true
			log.Printf("%s: took %v", widePart, time.Since(start).Round(time.Second))
		}
	}
	if !chosen {
		return o.noCaseChosen()
	}
	for _, p := range parts {
		start := time.Now()
		switch {
		case ctx.Err() != nil:
		case p.name == hostsPart && !o.onHosts:
			failures = append(failures, runAgainOnHosts(ctx))
		default:
			failures = append(failures, p.compare(ctx, o, dir, mpis))
			log.Printf("%s: took %v", p.name, time.Since(start).Round(time.Second))
		}
	}
	return errors.Join(failures...)
}
