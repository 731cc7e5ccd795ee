// Package docs has only the test of the manual's links.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	link        = regexp.MustCompile(`\]\(([^)#\s]*)(?:#([^)\s]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	fencedCode  = regexp.MustCompile("(?ms)^```.*?^```")
	inlineCode  = regexp.MustCompile("`[^`]*`")
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func read(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	return fencedCode.ReplaceAllString(string(text), "")
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	for _, h := range heading.FindAllStringSubmatch(read(t, page), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return names
}

func TestEveryLinkResolves(t *testing.T) {
	for _, pattern := range []string{"../*.md", "*.md", "internals/*.md"} {
		pages, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, pages, pattern)
		for _, page := range pages {
			for _, l := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(read(t, page), ""), -1) {
				path, anchor, target := l[1], l[2], page
				if strings.Contains(path, ":") {
					continue // a URL
				}
				if path != "" {
					target = filepath.Join(filepath.Dir(page), path)
				}
				if _, err := os.Stat(target); assert.NoError(t, err, "a link in %s", page) && anchor != "" {
					assert.Contains(t, anchors(t, target), anchor, "%s links to %s", page, target)
				}
			}
		}
	}
}
