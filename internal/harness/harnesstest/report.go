package harnesstest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// varying matches what differs from one play to the next: a process's mark, how long to sleep, and times in words.
var varying = regexp.MustCompile(`("mark":|"retry_ms":|"sleep":)("[^"]*"|\d+|\[[^\]]*\])` +
	`|\b[\d.]+ (s|min|h|days)\b|([A-Z][a-z]{2} )?\b\d\d:\d\d\b`)

// Answer returns what the guard printed as lines of a tape, with a star for what varies.
func Answer(printed string) string {
	var lines strings.Builder
	for line := range strings.Lines(printed) {
		fmt.Fprintln(&lines, "<", varying.ReplaceAllString(strings.TrimSuffix(line, "\n"), "$1*"))
	}
	return lines.String()
}

// report runs one of the guard's commands.
func report(command string) (gjson.Result, error) {
	output, err := exec.Command(os.Getenv("GUARD"), command, "--json").Output()
	if err != nil {
		return gjson.Result{}, fmt.Errorf("agent-guard %s: %w", command, err)
	}
	return gjson.ParseBytes(output), nil
}

// status gives the pool, and each live session with its loops.
func status() ([]string, error) {
	state, err := report("status")
	var lines []string
	for _, limit := range state.Get("limits").Array() {
		text, _, _ := strings.Cut(limit.Get("text").Str, " (")
		lines = append(lines, text)
	}
	lines = []string{strings.Join(lines, "; ")}
	for _, window := range state.Get("windows").Array() {
		lines = append(lines, fmt.Sprintf("window %s: %s%%", window.Get("kind"), window.Get("percent")))
	}
	return append(lines, sessions(state)...), err
}

func sessions(state gjson.Result) (lines []string) {
	for _, session := range state.Get("sessions").Array() {
		lines = append(lines, fmt.Sprintf("session of %s: $%.4f %s", session.Get("harness"),
			session.Get("estimated_usd").Float(), session.Get("[attended,billing]")))
		for _, loop := range session.Get("loops").Array() {
			lines = append(lines, "loop "+loop.Get("{depth,state,context,requests,tokens}").Raw)
		}
	}
	return lines
}

// writeTotals writes what is left to see when the client has ended.
func writeTotals() error {
	usage, err := report("usage")
	if err != nil {
		return err
	}
	lines := []string{
		"usage: " + usage.Get("totals.{requests,input,output,cache_write,cache_read}").Raw,
		fmt.Sprintf("usage: $%.4f, %s lock-outs, %s torn and %s foreign lines", usage.Get("totals.estimated_usd").Float(),
			usage.Get("lock_outs.#"), usage.Get("skipped.torn_lines"), usage.Get("skipped.foreign_lines")),
	}
	replay, err := report("replay")
	if err != nil {
		return err
	}
	lines = append(lines, tally("replay", replay.Get("interventions").Array(), "action", "rule")...)
	lines = append(lines, tally("journal", journal(), "what", "rule")...)
	pool, err := status()
	for _, line := range pool {
		lines = append(lines, "status: "+line)
	}
	return errors.Join(err, os.WriteFile("counted", []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

func journal() (rows []gjson.Result) {
	paths, _ := filepath.Glob(filepath.Join(stateDir(os.Getenv("HOME")), "journal", "*.jsonl"))
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		for line := range strings.Lines(string(text)) {
			rows = append(rows, gjson.Parse(line))
		}
	}
	return rows
}

// tally counts the rows that agree in two fields.
func tally(label string, rows []gjson.Result, first, second string) (lines []string) {
	counts := map[string]int{}
	for _, row := range rows {
		counts[strings.TrimSpace(row.Get(first).Str+" "+row.Get(second).Str)]++
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, fmt.Sprintf("%s: %d %s", label, counts[kind], kind))
	}
	return lines
}
