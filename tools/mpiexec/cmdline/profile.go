package cmdline

import (
	"errors"
	"path/filepath"
	"strings"
)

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
