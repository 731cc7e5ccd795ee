package main

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
)

// A logarithmic axis has no zero, so the empty message is drawn here.
const emptyAt = 0.25

func placeZero(points plotter.XYs) plotter.XYs {
	points = slices.Clone(points)
	for i := range points {
		points[i].X = max(points[i].X, emptyAt)
	}
	return points
}

func newPanel(title string, vertical plot.TickerFunc) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.Padding, p.X.Label.Text = title, 6, "Message size"
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.TickerFunc(sizeTicks)
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, vertical
	p.X.Min, p.X.Max, p.X.Label.Padding = emptyAt, 1, 4
	p.Legend.Top, p.Legend.Left, p.Legend.XOffs, p.Legend.Padding = true, true, 6, 2
	p.Legend.TextStyle.Font.Size = 10
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 225}, color.Gray{Y: 225}
	p.Add(grid)
	return p
}

func sizeTicks(_, largest float64) []plot.Tick {
	ticks := []plot.Tick{{Value: emptyAt, Label: "0 B"}}
	for power := 0; math.Ldexp(1, power) <= largest; power += 2 {
		label := fmt.Sprint(1<<(power%10), " ", []string{"B", "KiB", "MiB", "GiB"}[power/10])
		ticks = append(ticks, plot.Tick{Value: math.Ldexp(1, power), Label: label})
	}
	return ticks
}

func timeTicks(least, most float64) []plot.Tick {
	var ticks []plot.Tick
	for i, label := range []string{"10 ns", "0.1 µs", "1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms", "1 s"} {
		ticks = append(ticks, plot.Tick{Value: math.Pow10(i - 8), Label: label})
	}
	return within(ticks, least, most)
}

func ratioTicks(least, most float64) []plot.Tick {
	var ticks []plot.Tick
	for _, ratio := range []float64{0.01, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 10, 100} {
		ticks = append(ticks, plot.Tick{Value: ratio, Label: fmt.Sprint(ratio)})
	}
	return within(ticks, least, most)
}

func within(ticks []plot.Tick, least, most float64) []plot.Tick {
	return slices.DeleteFunc(ticks, func(t plot.Tick) bool { return t.Value < least || t.Value > most })
}
