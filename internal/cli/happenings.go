package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/names"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/words"
)

// sameHappening is the longest gap between two rows that tell of one thing, unless one ends the other's wait.
const sameHappening = 10 * time.Minute

// happening is the rows of one session and rule that belong together, such as a question, its answer and the
// refusals that followed.
type happening struct {
	first, last guard.Record
	asked       int
	answer      string
	// The rest count loops, calls and prompts.
	parked, resumed, refusedAgents, refusedCalls, dropped int
	woundDownAgents, stoppedAgents                        int
	resumedAt                                             time.Time
	// mainEnd is how the main loop was ended, if it was.
	mainEnd guard.Action
}

type happeningKey struct{ session, rule string }

// happenings gathers a journal's rows, and keeps the latest.
type happenings struct {
	limit, total int
	latest       []*happening
	open         map[happeningKey]*happening
}

func (all *happenings) add(r guard.Record) {
	if r.Observed || !isWorthListing(r.What) {
		return
	}
	key := happeningKey{r.Session, cmp.Or(r.Rule, r.What+r.Detail)}
	h := all.open[key]
	endsWait := r.What == guard.WhatAnswer || r.What == guard.WhatResume
	if h == nil && endsWait {
		return
	}
	// Each order stands alone, or the second pause of pause, resume, pause would be lost in the first.
	if h == nil || r.What == guard.WhatOverride || !endsWait && r.Time.Sub(h.last.Time) > sameHappening {
		h = &happening{first: r}
		all.open[key] = h
		all.total++
		all.latest = append(all.latest[max(0, len(all.latest)+1-all.limit):], h)
	}
	h.add(r)
}

// isWorthListing leaves out what only delays work or advises the model.
func isWorthListing(what string) bool {
	switch guard.Action(what) {
	case guard.Ask, guard.Park, guard.Refuse, guard.Drop, guard.WindDown, guard.Stop:
		return true
	}
	return what == guard.WhatAnswer || what == guard.WhatResume || what == guard.WhatLockOut || what == guard.WhatOverride
}

func (h *happening) add(r guard.Record) {
	h.last = r
	switch action := guard.Action(r.What); {
	case action == guard.Ask:
		h.asked++
		h.answer = ""
	case r.What == guard.WhatAnswer:
		h.answer = r.Detail
	case action == guard.Park:
		h.parked++
	case r.What == guard.WhatResume:
		h.resumed++
		h.resumedAt = r.Time
	case action == guard.Refuse && (r.Tool == "" || limitsAgents(r.Rule)):
		h.refusedAgents++
	case action == guard.Refuse:
		h.refusedCalls++
	case action == guard.Drop:
		h.dropped++
	case action == guard.WindDown && r.Agent:
		h.woundDownAgents++
	case action == guard.Stop && r.Agent:
		h.stoppedAgents++
	case action == guard.WindDown, action == guard.Stop:
		h.mainEnd = action
	}
}

func limitsAgents(name string) bool {
	rule := guard.RuleNamed(name)
	return rule != nil && rule.LiftGroup == guard.AgentLimits
}

// event is a happening as it is shown.
type event struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session,omitempty"`
	// Folder and Title are left out where a model may be reading.
	Folder string `json:"folder,omitempty"`
	Title  string `json:"title,omitempty"`
	Rule   string `json:"rule,omitempty"`
	What   string `json:"what"`
	Undone string `json:"left_undone,omitempty"`
}

// events words the latest happenings. They are named only if that is asked for.
func (all *happenings) events(now time.Time, named bool) []event {
	var sessions []names.Session
	for _, h := range all.latest {
		if named && h.first.Session != "" {
			sessions = append(sessions, names.InRecord(h.first))
		}
	}
	found := names.Find(sessions...)
	events := []event{}
	for _, h := range all.latest {
		name := found[names.InRecord(h.first)]
		events = append(events, event{
			Time: h.first.Time.In(now.Location()), Session: h.first.Session, Folder: name.Folder, Title: name.Title,
			Rule: h.first.Rule, What: h.what(now.Location()), Undone: h.undone(),
		})
	}
	return events
}

// what is a sentence about what the guard and the person did.
func (h *happening) what(zone *time.Location) string {
	r := h.first
	switch r.What {
	case guard.WhatOverride:
		return overrideInWords(r)
	case guard.WhatLockOut:
		return "The plan's " + cmp.Or(guard.WindowName(r.Window), "usage") + " window was full, and locked the session out."
	}
	var deeds []string
	did := func(happened bool, deed string) {
		if happened {
			deeds = append(deeds, deed)
		}
	}
	did(h.asked == 1, "asked you ("+answerInWords(h.answer)+")")
	did(h.asked > 1, fmt.Sprintf("asked you %d times (at last %s)", h.asked, answerInWords(h.answer)))
	did(h.parked > 0, "parked "+words.Count(h.parked, "loop", "loops"))
	did(h.resumed > 0, "let the work go on at "+words.Clock(h.resumedAt, r.Time.In(zone)))
	did(h.refusedAgents > 0, "refused new agents")
	did(h.refusedCalls > 0, "refused tool calls")
	did(h.dropped > 0, "held back a prompt")
	did(h.endedAgents() > 0 && h.mainEnd == "", "ended agents early")
	did(h.mainEnd == guard.WindDown, "wound the session down")
	did(h.mainEnd == guard.Stop, "stopped the session")
	if r.Rule == string(guard.StopVerb) {
		return "As ordered, the guard " + words.List(deeds) + "."
	}
	opening := "The"
	if r.Window != "" && r.Percent > 0 {
		opening = fmt.Sprintf("With the %s window %s%% full, the", guard.WindowName(r.Window), words.Number(r.Percent))
	}
	return opening + " " + r.Rule + " rule " + words.List(deeds) + "."
}

// overrideInWords says "you" only of what needs a person.
func overrideInWords(r guard.Record) string {
	verb, object, _ := strings.Cut(r.Detail, " ")
	switch guard.Verb(verb) {
	case "set", "unset":
		return "You " + verb + " " + object + " in your settings."
	case guard.PauseVerb:
		return "You turned the guard off for a while."
	case guard.ResumeVerb:
		return "You put the limits back in force."
	case guard.PriorityVerb:
		return "The priority was set to " + object + "."
	case guard.AllowVerb:
		if r.Agent {
			return "You released one agent."
		}
		return "You lifted " + strings.ToLower(guard.LiftGroup(object).Title()) + " for a while."
	case guard.StopVerb:
		if r.Agent {
			return "One agent was told to stop."
		}
		return "All running work was told to stop."
	}
	return `The order "` + r.Detail + `" was given.`
}

func (h *happening) endedAgents() int { return max(h.woundDownAgents, h.stoppedAgents) }

func answerInWords(choice string) string {
	switch guard.Choice(choice) {
	case "", guard.Unanswered:
		return "no answer"
	case guard.Yes, guard.No:
		return "you said " + choice
	case guard.Queue:
		return "you chose to queue"
	case guard.CompactFirst, guard.CompactNow:
		return "you chose to compact"
	case guard.Cheaper:
		return "you chose a cheaper model"
	case guard.AfterReset:
		return "you chose to wait for the reset"
	case guard.Typed:
		return "you typed an answer"
	case guard.Dismissed:
		return "you closed the dialog"
	case guard.Moot:
		return "no answer was needed in the end"
	case guard.Unavailable:
		return "the dialog could not be shown"
	}
	return choice
}

// undone lists the work that did not happen. It is empty if all went on.
func (h *happening) undone() string {
	var parts []string
	count := func(n int, one, many string) {
		if n > 0 {
			parts = append(parts, words.Count(n, one, many))
		}
	}
	if h.mainEnd != "" || h.first.What == guard.WhatLockOut && !h.first.Agent {
		parts = append(parts, "the rest of the turn")
	}
	count(h.endedAgents(), "agent handed back only a part", "agents handed back only a part")
	count(h.refusedAgents, "agent was not started", "agents were not started")
	count(h.refusedCalls, "call did not run", "calls did not run")
	count(h.dropped, "prompt was not sent", "prompts were not sent")
	if h.resumed == 0 {
		count(h.parked, "parked loop has not gone on", "parked loops have not gone on")
	}
	return strings.Join(parts, "; ")
}

// write puts the event on a page. here is the short id of the reader's own session, if they are in one.
func (e event) write(p *page, here string) {
	where := names.Name{ID: "session " + e.Session, Folder: e.Folder, Title: e.Title}.String()
	switch e.Session {
	case "":
		where = "all sessions"
	case here:
		where = "this session"
	}
	p.line("%s", textfile.Cut("  "+e.Time.Format(minuteLayout)+"  "+where, textWidth))
	p.wrap("      ", e.What)
	if e.Undone != "" {
		p.wrap("      ", "Left undone: "+e.Undone+".")
	}
}
