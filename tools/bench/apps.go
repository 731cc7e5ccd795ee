package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"dunlin/apps"
	"dunlin/tools/mpitest"
)

const shortestApp = 10 * time.Second

// These spend enough of their time in MPI that a faster one must show.
var communicationHeavy = []string{"4 ranks: Quantum ESPRESSO", "4 ranks: ScaLAPACK's xdlu"}

func appCases() (cases []benchCase) {
	for _, ranks := range []int{2, 4} {
		for _, app := range apps.LongRuns {
			c := benchCase{scene{name: fmt.Sprint(ranks, " ranks"), ranks: ranks, alone: true}, app.Name, app.Name, 0, 1}
			if slices.Contains(communicationHeavy, c.String()) {
				c.target = 0.95
			}
			if slices.Contains(app.Ranks, ranks) {
				cases = append(cases, c)
			}
		}
	}
	return cases
}

// withApps compares Dunlin and the MPI that Debian builds the applications for. They share each trial, so
// that their results are compared.
func withApps(length float64) contenderFunc {
	return func(_ context.Context, dir string, mpis []mpitest.MPI) (contenders []*contender, _ error) {
		trials := map[benchCase]*apps.Trial{}
		timeOn := func(t mpitest.T, m mpitest.MPI, c benchCase) float64 {
			if trials[c] == nil {
				app := apps.LongRuns[slices.IndexFunc(apps.LongRuns, func(r apps.LongRun) bool { return r.Name == c.kernel })]
				trials[c] = app.Prepare(t, c.scene.ranks, length)
			}
			return trials[c].Time(t, m)
		}
		for _, m := range among(mpis, mpitest.Dunlin(), mpitest.OpenMPI4()) {
			contenders = append(contenders, newContender(m, func(ctx context.Context, job []benchCase, _ time.Duration) (times []float64, err error) {
				err = mpitest.Attempt(ctx, dir, func(t mpitest.T) { times = []float64{timeOn(t, m, job[0])} })
				if err == nil {
					logRun(m, job[0], times[0])
				}
				return times, err
			}))
		}
		return contenders, nil
	}
}

func logRun(m mpitest.MPI, c benchCase, seconds float64) {
	advice := ""
	if seconds < shortestApp.Seconds() {
		advice = fmt.Sprintf(", which is under %v: raise -length", shortestApp)
	}
	log.Printf("%s, %v: %s%s", m.Name, c, formatTime(seconds), advice)
}
