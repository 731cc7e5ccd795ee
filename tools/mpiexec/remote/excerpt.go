package remote

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// An excerpt keeps the end of what is written to it, or else the start.
type excerpt struct {
	fromStart bool

	mu   sync.Mutex
	text []byte
}

func cut[T any](all []T, kept int, fromStart bool) []T {
	if fromStart {
		return all[:min(len(all), kept)]
	}
	return all[max(len(all)-kept, 0):]
}

func (e *excerpt) Write(data []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.text = cut(append(e.text, data...), 1000, e.fromStart)
	return len(data), nil
}

// cancellation is what a node says when srun ends the step. Other reasons follow the time.
var cancellation = regexp.MustCompile(`\*\*\* STEP \S+ ON \S+ CANCELLED AT \S+ \*\*\*`)

// String joins a few lines into one that is safe to print.
func (e *excerpt) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	var lines, sruns []string
	for line := range strings.Lines(string(e.text)) {
		words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
		switch {
		case len(words) == 0:
		// Slurm's reports of the effects can overtake what a node says of the cause.
		case e.fromStart && (words[0] == "srun:" || cancellation.MatchString(line)):
			sruns = append(sruns, strings.Join(words, " "))
		default:
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(cut(slices.Compact(append(lines, sruns...)), 4, e.fromStart), "; ")
}
