// Package ledger is the format in which a job's runs are recorded: JSON Lines, a file for each run.
package ledger

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"agent-guard/internal/guard"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/schedule"
	"agent-guard/internal/sys/jsonl"
)

const version = 1

// The types of the rows of a run.
const (
	Start   = "start"
	Spawn   = "spawn"
	Note    = "note"
	Summary = "summary"
	Write   = "write"
	Call    = "call"
	Result  = "result"
	Agent   = "agent"
	Verdict = "verdict"
	Spend   = "spend"
	Change  = "change"
	End     = "end"
	Commit  = "commit"
)

// fromHarness is the types of the rows that a harness's events bring.
var fromHarness = []string{Write, Call, Result, Agent, Verdict, Spend}

// The types of the rows about a job as a whole.
const (
	Refusal   = "refusal"
	Scheduled = "schedule"
	Reviewed  = "reviewed"
)

// Row is one line. docs/ledger.md says which type has which fields.
type Row struct {
	Version int       `json:"v"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Type    string    `json:"type"`

	Job      string         `json:"job,omitempty"`
	Run      string         `json:"run,omitempty"`
	Program  string         `json:"program,omitempty"`
	Scope    []string       `json:"scope,omitempty"`
	Deadline time.Time      `json:"deadline,omitzero"`
	Process  *guard.Process `json:"process,omitempty"`
	Head     string         `json:"head,omitempty"`
	Branch   string         `json:"branch,omitempty"`
	Text     string         `json:"text,omitempty"`

	Path string `json:"path,omitempty"`
	// PathBytes keeps a path that is not valid UTF-8.
	PathBytes []byte         `json:"path_base64,omitempty"`
	How       string         `json:"how,omitempty"`
	Trespass  scope.Trespass `json:"trespass,omitempty"`
	LostWork  bool           `json:"lost_work,omitempty"`
	PulledIn  bool           `json:"pulled_in,omitempty"`
	Refused   bool           `json:"refused,omitempty"`

	// Call is the fingerprint of the id of a call of the Tool.
	Call string `json:"call,omitempty"`
	Tool string `json:"tool,omitempty"`
	// NeedsResult means that the call was denied if no result follows.
	NeedsResult bool `json:"needs_result,omitempty"`

	Verdict *guard.Record `json:"verdict,omitempty"`
	Calls   int64         `json:"hook_calls,omitempty"`
	Tokens  int64         `json:"tokens,omitempty"`
	USD     float64       `json:"estimated_usd,omitempty"`

	Outcome  string             `json:"outcome,omitempty"`
	Exit     *int               `json:"exit,omitempty"`
	Alarms   []string           `json:"alarms,omitempty"`
	Warnings []string           `json:"warnings,omitempty"`
	Schedule *schedule.Schedule `json:"schedule,omitempty"`
}

// Append stamps rows and adds them to a file. Those that a harness's events bring are not synced: a killed
// process loses none of them, and a disk would slow every call.
func Append(path string, now time.Time, rows ...Row) error {
	sync := false
	for i := range rows {
		r := &rows[i]
		r.Version = version
		r.ID = strings.ToLower(rand.Text()[:10])
		r.Time = now.UTC().Truncate(time.Millisecond)
		if !utf8.ValidString(r.Path) {
			r.PathBytes = []byte(r.Path)
		}
		sync = sync || !slices.Contains(fromHarness, r.Type)
	}
	return jsonl.Append(path, rows, sync)
}

// Read returns a file's rows, and how many of its lines a crash or a full disk had cut short. Any other line that
// cannot be read is an error.
func Read(path string) (rows []Row, torn int, err error) {
	data, err := os.ReadFile(path)
	for number, line := range jsonl.Lines(data) {
		var r Row
		switch err := json.Unmarshal(line, &r); {
		case err != nil && isTorn(line):
			torn++
		case err == nil && r.Version > version:
			return nil, 0, fmt.Errorf("the ledger %s has format %d, and this agent-guard knows %d; upgrade it",
				path, r.Version, version)
		case err != nil || r.Type == "" || r.Time.IsZero():
			return nil, 0, fmt.Errorf("line %d of the ledger %s cannot be read; mend or delete that line", number, path)
		default:
			if r.PathBytes != nil {
				r.Path = string(r.PathBytes)
			}
			rows = append(rows, r)
		}
	}
	return rows, torn, err
}

// isTorn reports whether a line is the beginning of a JSON object whose end is missing.
func isTorn(line []byte) bool {
	if line[0] != '{' {
		return false
	}
	err := json.NewDecoder(bytes.NewReader(line)).Decode(new(any))
	return errors.Is(err, io.ErrUnexpectedEOF)
}
