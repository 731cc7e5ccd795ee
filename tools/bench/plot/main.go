// Plot turns the benchmark's sweep, as JSON on its input, into an SVG on its output.
// It is a module of its own, so that building Dunlin needs no plotting library.
package main

import (
	"encoding/json"
	"image/color"
	"io"
	"log"
	"os"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

type curve struct {
	Name   string
	Points plotter.XYs // X is in bytes
}

type sweep struct {
	Times  []curve // in seconds; the first is Dunlin's
	Ratios []curve
	Target float64
}

// Okabe and Ito's colours, which the colour-blind can tell apart.
var palette = []color.Color{
	color.Black, color.RGBA{0, 114, 178, 255}, color.RGBA{230, 159, 0, 255},
	color.RGBA{213, 94, 0, 255}, color.RGBA{0, 158, 115, 255}, color.RGBA{204, 121, 167, 255},
}

func main() {
	if err := render(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func render(in io.Reader, out io.Writer) error {
	var s sweep
	if err := json.NewDecoder(in).Decode(&s); err != nil {
		return err
	}
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	times, err := timePanel(s.Times)
	if err != nil {
		return err
	}
	ratios, err := ratioPanel(s.Ratios, s.Target)
	if err != nil {
		return err
	}
	svg := vgsvg.New(9*vg.Inch, 8*vg.Inch)
	page := draw.New(svg)
	// With a background of its own, it reads the same on a dark page.
	page.SetColor(color.White)
	page.Fill(page.Path())
	const margin = 12
	tiles := draw.Tiles{Rows: 2, Cols: 1, PadY: margin, PadTop: margin, PadBottom: margin, PadLeft: margin, PadRight: margin}
	places := plot.Align([][]*plot.Plot{{times}, {ratios}}, tiles, page)
	times.Draw(places[0][0])
	ratios.Draw(places[1][0])
	var text strings.Builder
	if _, err := svg.WriteTo(&text); err != nil {
		return err
	}
	// Arial has the same widths, for a reader who lacks the font.
	_, err = io.WriteString(out, strings.ReplaceAll(text.String(), "Liberation Sans", "Liberation Sans,Arial,sans-serif"))
	return err
}

func timePanel(curves []curve) (*plot.Plot, error) {
	p := newPanel("Ping-pong between 2 ranks of one host: time one way", timeTicks)
	for i, c := range curves {
		line, err := plotter.NewLine(placeZero(c.Points))
		if err != nil {
			return nil, err
		}
		line.Color, line.Width = palette[i%len(palette)], 1.2
		if i == 0 {
			line.Width = 2.4
		}
		p.Add(line)
		p.Legend.Add(c.Name, line)
	}
	return p, nil
}

func ratioPanel(curves []curve, target float64) (*plot.Plot, error) {
	p := newPanel("Dunlin's time over the fastest peer's, with aligned and unaligned buffers", ratioTicks)
	shapes := []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}}
	for i, c := range curves {
		marks, err := plotter.NewScatter(placeZero(c.Points))
		if err != nil {
			return nil, err
		}
		marks.Color, marks.Shape, marks.Radius = palette[i%len(palette)], shapes[i%len(shapes)], 2
		p.Add(marks)
		p.Legend.Add(c.Name, marks)
	}
	limit, err := plotter.NewLine(plotter.XYs{{X: p.X.Min, Y: target}, {X: p.X.Max, Y: target}})
	if err != nil {
		return nil, err
	}
	limit.Dashes = []vg.Length{5, 3}
	p.Add(limit)
	p.Legend.Add("target", limit)
	p.Y.Min, p.Y.Max = min(p.Y.Min, 0.25), max(p.Y.Max, 3) // with room for the legend
	return p, nil
}
