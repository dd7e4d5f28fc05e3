// Package transcript is what the readers of all harnesses share.
//
// Each harness has one reader, which turns the lines of a transcript into entries and gives them to a Feed. Package
// history reads whole files with it, for totals and replays. A hook adapter reads the few lines that a file has gained,
// for what no hook tells, and saves the reader's state until its next hook. That state outlives the session, so it
// holds only ids, times and counts, and nothing that is derived from what anybody wrote.
package transcript

import (
	"time"

	"agent-guard/internal/guard"
)

// File is one loop's transcript.
type File struct {
	Harness, Path string
	// Session and Agent name the loop. A reader may correct them.
	Session, Agent string
	Modified       time.Time
}

// About is what a transcript says of its loop as a whole.
type About struct {
	// Project is the folder in which the loop worked.
	Project string
	// Remote is the address of that folder's repository, where the file tells.
	Remote string
	// Parent is the agent that started this one, and Call the id of the call that did. Either may be unknown.
	Parent, Call string
	// Helper marks the requests that a harness makes for itself, which are spend and no agent's.
	Helper bool
	// HoldsCopies means that the file has lines that name another session.
	HoldsCopies bool
	Unattended  bool
	// Billing is empty where the file does not tell.
	Billing guard.Billing
	// Bills is the harness's latest figures for the whole session, its agents included.
	Bills []Bill
}

// Bill is what a harness says that a session had spent on one model.
type Bill struct {
	// Model is the one that was asked for. A gateway may have answered under another name.
	Model string
	// At is the time of the last response before it, in Unix milliseconds.
	At int64
	guard.Usage
	// USD is 0 if the harness has no figure that can be believed, and Doubtful means that it may have guessed.
	USD      float64
	Doubtful bool
}

// Purpose tells a reader which entries are wanted, so that it can skip the work of the others.
type Purpose int

// The purposes. Every one gets the same Spent entries.
const (
	// ForTotals wants spend, plan readings and lock-outs.
	ForTotals Purpose = iota
	// ForHooks also wants whatever the harness's hooks do not tell.
	ForHooks
	// ForReplay wants everything, with the texts of prompts, calls and results.
	ForReplay
)

// Feed is where a reader puts what it finds in one file.
type Feed struct {
	File
	About
	Skipped Skipped
	Purpose Purpose
	// Take receives each entry. The entry, its Text and its Input are valid only during the call.
	Take func(*Entry)

	// entry is reused, as there are millions.
	entry Entry
}

// Emit hands an entry to Take.
func (f *Feed) Emit(entry Entry) {
	f.entry = entry
	f.Take(&f.entry)
}
