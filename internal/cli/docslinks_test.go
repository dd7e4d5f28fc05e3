package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	markdownFence   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	markdownCode    = regexp.MustCompile("`[^`\n]*`")
	markdownLink    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor     = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// proseOf returns a page without its blocks of code.
func proseOf(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return markdownFence.ReplaceAllString(string(text), "")
}

// anchorsOf returns the anchors that GitHub makes of a page's headings.
func anchorsOf(t *testing.T, page string) (anchors []string) {
	t.Helper()
	for _, heading := range markdownHeading.FindAllStringSubmatch(proseOf(t, page), -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestManualsLinksResolveAndReachEveryFile(t *testing.T) {
	t.Chdir("../..")
	files, err := doublestar.FilepathGlob("{README.md,CHANGELOG.md,docs/**}", doublestar.WithFilesOnly())
	if err != nil || len(files) < 3 {
		t.Fatalf("found %v: %v", files, err)
	}
	linked := map[string]bool{}
	for _, page := range files {
		if filepath.Ext(page) != ".md" {
			continue
		}
		for _, target := range checkLinks(t, page) {
			linked[target] = true
		}
	}
	for _, file := range files {
		if !linked[file] {
			t.Errorf("no page links to %s", file)
		}
	}
}

// checkLinks checks a page's relative links, and returns the other files that they lead to.
func checkLinks(t *testing.T, page string) (targets []string) {
	t.Helper()
	prose := markdownCode.ReplaceAllString(proseOf(t, page), "")
	for _, link := range markdownLink.FindAllStringSubmatch(prose, -1) {
		if strings.Contains(link[1], "://") {
			continue
		}
		path, anchor, _ := strings.Cut(link[1], "#")
		target := page
		if path != "" {
			target = filepath.Join(filepath.Dir(page), path)
			targets = append(targets, target)
		}
		if _, err := os.Stat(target); err != nil {
			t.Errorf("%s links to %s: %v", page, link[1], err)
		} else if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
			t.Errorf("%s links to %s, and there is no such heading", page, link[1])
		}
	}
	return targets
}
