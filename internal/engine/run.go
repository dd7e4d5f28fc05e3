package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/sys/proc"
)

// RunVersion is the format of a frozen run.
const RunVersion = 1

// Run is the policy of a job's run, frozen in a file at its start so that the run cannot change it.
type Run struct {
	Version    int              `json:"v"`
	ID         string           `json:"id"`
	Ledger     string           `json:"ledger"`
	WriteScope scope.WriteScope `json:"fence"`
	// Deadline is when the run times out.
	Deadline time.Time `json:"deadline,omitzero"`
	// Files is the settings as the files gave them, with the job's own.
	Files config.Files `json:"files"`
}

// ReadRun decodes a frozen run into a struct that is, or embeds, a Run.
func ReadRun(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var head Run
	if err = json.Unmarshal(data, &head); err == nil && head.Version != RunVersion {
		err = fmt.Errorf("it has format %d, and this agent-guard knows %d", head.Version, RunVersion)
	}
	if err = errors.Join(err, json.Unmarshal(data, into)); err != nil {
		return fmt.Errorf("%s cannot be read: %w", path, err)
	}
	return nil
}

func (e *Engine) attachment(processKey string) string {
	return filepath.Join(e.dir, "runs", filepath.Base(processKey))
}

// Attach makes the harness around this process part of a run. It returns the file to delete when the run
// ends, or "" if there is no guarded harness.
func (e *Engine) Attach(parentKey, frozen string) (attachment string, err error) {
	self, _ := proc.Find(os.Getpid())
	err = e.view(func(docs *documents, now time.Time) {
		if session := docs.enclosing(self, parentKey, now); session != nil {
			attachment = e.attachment(session.Process.Key())
		}
	})
	if err != nil || attachment == "" {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(attachment), home.DirMode); err != nil {
		return "", err
	}
	return attachment, os.WriteFile(attachment, []byte(frozen), home.FileMode)
}

// FollowRun finds the run of which the caller is a part now, if any, and reports whether that has changed.
func (e *Engine) FollowRun(caller Caller) (changed bool) {
	path := caller.Run
	for _, key := range []string{caller.Process.Key(), caller.ParentKey} {
		if path == "" && key != "" {
			attached, _ := os.ReadFile(e.attachment(key))
			path = string(attached)
		}
	}
	if path == e.runPath {
		return false
	}
	e.runPath = path
	e.Run = nil
	run := &Run{}
	if err := ReadRun(path, run); err == nil {
		e.Run = run
	} else if !errors.Is(err, fs.ErrNotExist) {
		e.NoteTrouble("run", "a job's run went without its write guard: "+err.Error())
	}
	return true
}

// trace returns the ledger's rows for one decision.
func (r *Run) trace(caller Caller, event *guard.Event, verdict guard.Verdict) []ledger.Row {
	var rows []ledger.Row
	for _, record := range verdict.Records {
		record.Time = time.Time{}
		rows = append(rows, ledger.Row{Type: ledger.Verdict, Verdict: &record, Path: record.Path})
	}
	if verdict.Action == guard.Allow {
		for _, target := range event.Targets {
			rows = append(rows, ledger.Row{Type: ledger.Write, Path: r.WriteScope.Name(target.Real)})
		}
	}
	rows = append(rows, workRows(caller.Denials, event, verdict)...)
	milestones := []guard.Kind{guard.SessionStart, guard.TurnEnd, guard.SessionEnd}
	switch spent := verdict.Spent; {
	case spent != nil:
		rows = append(rows, ledger.Row{Type: ledger.Spend, Calls: verdict.Events, Tokens: spent.Tokens, USD: spent.USD})
	case slices.Contains(milestones, event.Kind) || verdict.Events == 1:
		rows = append(rows, ledger.Row{Type: ledger.Spend, Calls: verdict.Events})
	}
	return rows
}

// Denials is how a harness shows that it did not permit a call.
type Denials struct {
	// InOutput, if set, reports whether a failed call's output says so.
	InOutput func(output string) bool
	// IsSilent, if set, reports whether a call of the tool that never gets a result was denied.
	IsSilent func(tool string) bool
}

// workRows returns the rows from which a run's end tells whether the agent could do its work.
func workRows(denials Denials, event *guard.Event, verdict guard.Verdict) []ledger.Row {
	allowed := verdict.Action == guard.Allow
	switch {
	case event.Kind == guard.AgentGate && (allowed || verdict.Action == guard.Refuse):
		return []ledger.Row{{Type: ledger.Agent, Refused: !allowed}}
	case event.Kind == guard.ToolGate && allowed && !event.StartsAgent:
		needsResult := denials.IsSilent != nil && denials.IsSilent(event.Tool)
		return []ledger.Row{{Type: ledger.Call, Call: event.Ticket, Tool: event.Tool, NeedsResult: needsResult}}
	case event.Kind == guard.ToolResult:
		denied := event.Failed && denials.InOutput != nil && denials.InOutput(event.Text)
		return []ledger.Row{{Type: ledger.Result, Call: event.Ticket, Refused: denied}}
	}
	return nil
}
