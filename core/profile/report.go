package profile

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A State is how far a rank had got when it made a report.
type State int

// The states.
const (
	Running State = iota
	Aborting
	Finalized
)

// A Report is one rank's profile.
type Report struct {
	Rank    int
	Host    string
	State   State
	Elapsed time.Duration // since MPI_Init returned
	Calls   []Call
	Sent    []Flow
}

// A Call sums up the calls of one function from one site.
type Call struct {
	Name, Site string
	Count      uint64
	Time       time.Duration
}

// A Flow is what went to one rank.
type Flow struct {
	To int
	Tally
}

// A report travels in parts that fit the launcher's values. There are two sets of keys, and an index that is
// written last says which is whole.

func indexKey(rank int) string { return fmt.Sprint("profile-", rank) }

func partKey(rank, set, part int) string { return fmt.Sprintf("profile-%d-%d-%d", rank, set, part) }

func (r *Report) publish(set int, put func(key, value string) error) error {
	const partBytes = 1000
	plain, err := json.Marshal(r)
	if err != nil {
		return err
	}
	parts := slices.Collect(slices.Chunk(base64.RawStdEncoding.AppendEncode(nil, plain), partBytes))
	for i, part := range parts {
		if err := put(partKey(r.Rank, set, i), string(part)); err != nil {
			return err
		}
	}
	return put(indexKey(r.Rank), fmt.Sprintf("%d,%d", set, len(parts)))
}

// Collect returns the last report of a rank in a job of that many. get returns "" for a key that has no value.
func Collect(rank, ranks int, get func(key string) string) (*Report, error) {
	var set, parts int
	if _, err := fmt.Sscanf(get(indexKey(rank)), "%d,%d", &set, &parts); err != nil {
		return nil, errors.New("there is no report")
	}
	var text strings.Builder
	for i := range parts {
		part := get(partKey(rank, set, i))
		if part == "" {
			return nil, errors.New("a part of the report is missing")
		}
		text.WriteString(part)
	}
	r := new(Report)
	if err := json.NewDecoder(base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(text.String()))).Decode(r); err != nil {
		return nil, err
	}
	if r.Rank != rank || slices.ContainsFunc(r.Sent, func(f Flow) bool { return f.To < 0 || f.To >= ranks }) {
		return nil, errors.New("the report is from another job")
	}
	return r, nil
}
