package cmdline

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/shlex"

	"dunlin/tools/mpiexec/textfile"
)

// readConfig parses each line of a file as a command line, with the shell's quotes and comments.
func readConfig(p *parser, path string) error {
	if p.inFile {
		return errors.New("one such file cannot name another")
	}
	lines, err := textfile.Lines(path)
	if err != nil {
		return err
	}
	rest := p.rest
	p.inFile = true
	for i := 0; i < len(lines); i++ {
		first, line := i, lines[i]
		for strings.HasSuffix(line, `\`) && i+1 < len(lines) {
			i++
			line = strings.TrimSuffix(line, `\`) + lines[i]
		}
		if p.rest, err = shlex.Split(line); err == nil {
			err = p.parsePrograms()
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, first+1, err)
		}
	}
	p.rest, p.inFile = rest, false
	return nil
}
