package cmdline

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/shlex"

	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/place"
)

func parseRanks(text string) (int, error) {
	count, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || count < 1 || count > place.RanksMax {
		return 0, fmt.Errorf("the number of ranks must be from 1 to %d", place.RanksMax)
	}
	return count, nil
}

func parseSeconds(text string) (time.Duration, error) {
	seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(seconds >= 0 && seconds <= math.MaxInt32) {
		return 0, errors.New("expected a number of seconds")
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

func setUniverse(p *parser, size string) (err error) {
	if !strings.EqualFold(size, "system") && !strings.EqualFold(size, "infinite") {
		p.command.Universe, err = parseRanks(size)
	}
	return err
}

func setStdin(p *parser, ranks string) error {
	p.command.Stdin = Readers{All: strings.EqualFold(ranks, "all"), Ranks: bind.ParseList(ranks)}
	if p.command.Stdin.Ranks == nil && !p.command.Stdin.All && !strings.EqualFold(ranks, "none") {
		return errors.New("expected the ranks that read stdin, all or none")
	}
	return nil
}

func addPrefix(text string) action {
	return func(p *parser, _ string) error {
		if !strings.Contains(p.command.Format.Prefix, text) {
			p.command.Format.Prefix += text
		}
		return nil
	}
}

func setOutput(p *parser, list string) error {
	return p.applyEach(list, map[string]string{
		"tag": "l", "tag-detailed": "l", "tag-fullname": "l", "timestamp": "timestamp-output",
		"merge": "merge-stderr-to-stdout", "merge-stderr-to-stdout": "merge-stderr-to-stdout",
	}, "expected tag, timestamp or merge; for files, use -outfile-pattern")
}

func setDisplay(p *parser, list string) error {
	return p.applyEach(list, map[string]string{
		"map": "display-map", "map-devel": "display-map", "allocation": "display-allocation", "alloc": "display-allocation",
		"bind": "report-bindings", "binding": "report-bindings", "bindings": "report-bindings",
	}, "expected map, allocation or bindings")
}

// applyEach applies the flags that the words of a list stand for.
func (p *parser) applyEach(list string, flags map[string]string, problem string) error {
	for word := range strings.SplitSeq(strings.ToLower(list), ",") {
		if flags[word] == "" {
			return errors.New(problem)
		}
		if err := means(flags[word], "")(p, ""); err != nil {
			return err
		}
	}
	return nil
}

// pageFollows tells --profile from Hydra's -profile, which takes no value and so may come just before the program.
func (p *parser) pageFollows() bool {
	if len(p.rest) == 0 {
		return false
	}
	ending := strings.ToLower(filepath.Ext(p.rest[0]))
	return ending == ".html" || ending == ".htm"
}

func setProfile(p *parser, path string) error {
	if p.command.Profile = path; path == "" {
		return errors.New("the file needs a name")
	}
	return nil
}

func setLauncher(p *parser, command string) (err error) {
	if p.command.Launch.Command, err = shlex.Split(command); err == nil && len(p.command.Launch.Command) == 0 {
		return errors.New("expected a command")
	}
	return err
}

func addLauncherArgs(p *parser, text string) error {
	words, err := shlex.Split(text)
	p.command.Launch.Args = append(p.command.Launch.Args, words...)
	return err
}

func setFanout(p *parser, text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return errors.New("expected a number of hosts, or 0 for no tree")
	}
	if p.command.Launch.Fanout = count; count == 0 {
		p.command.Launch.Fanout = hosts.CountMax
	}
	return nil
}
