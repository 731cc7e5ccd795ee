package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"dunlin/tools/mpitest"
)

const plotName = "docs/internals/sweep.svg"

// A curve is a line for the program in the folder plot.
type curve struct {
	Name   string
	Points []point
}

type point struct{ X, Y float64 }

// drawSweep plots the plain series' times on every MPI, and every series' ratios. It returns the Markdown that shows them.
func drawSweep(ctx context.Context, cases []benchCase, contenders []*contender) (string, error) {
	figures, err := json.Marshal(map[string]any{"Times": timeCurves(cases, contenders), "Ratios": ratioCurves(cases, contenders), "Target": sweepTarget})
	if err != nil {
		return "", err
	}
	result, err := mpitest.Command{Args: []string{"go", "run", "."}, Dir: inRepository("tools/bench/plot"),
		Stdin: bytes.NewReader(figures), Timeout: 10 * time.Minute}.Run(ctx)
	if err != nil {
		return "", err
	}
	if result.Status != 0 {
		return "", fmt.Errorf("plotting failed: %v", result)
	}
	const image = "\n![Time against message size on each MPI, and Dunlin's over the fastest peer's](sweep.svg)\n"
	return image, os.WriteFile(inRepository(plotName), []byte(result.Stdout), 0o644)
}

func timeCurves(cases []benchCase, contenders []*contender) (curves []curve) {
	for _, contender := range contenders {
		times := curve{Name: contender.Name}
		for _, c := range cases {
			if seconds, ok := contender.median(c); ok && c.scene == plainSweep && !strings.HasSuffix(c.kernel, unaligned) {
				times.Points = append(times.Points, point{float64(c.bytes), seconds})
			}
		}
		curves = append(curves, times)
	}
	return curves
}

func ratioCurves(cases []benchCase, contenders []*contender) (curves []curve) {
	for _, series := range byScene(cases) {
		ratios := curve{Name: strings.TrimPrefix(series[0].scene.name, "sweep, ")}
		for _, c := range series {
			if v := judge(c, contenders); v.compared() {
				ratios.Points = append(ratios.Points, point{float64(c.bytes), v.ratio()})
			}
		}
		curves = append(curves, ratios)
	}
	return curves
}
