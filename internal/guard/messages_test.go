package guard_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	. "agent-guard/internal/guard"
)

// Every verdict of every timeline is proofread here. MESSAGES=1 with -v prints one message of each shape.

// message is a text with those who read it.
type message struct {
	kind, text        string
	toPerson, toModel bool
}

// messagesOf says who reads each text of a verdict. All that a child process prints, a model reads.
func messagesOf(v Verdict, e *Event, inChild bool) []message {
	all := []message{{kind: "note", text: v.Note, toModel: true}, {kind: "band", text: v.Band, toPerson: true}}
	for _, notice := range v.Notices {
		all = append(all, message{"notice", notice, !inChild, inChild})
	}
	if v.Question != nil {
		all = append(all, message{kind: "question", text: v.Question.Text, toPerson: true})
	}
	if v.Alert != nil {
		all = append(all, message{kind: "alert", text: v.Alert.Text, toPerson: true})
	}
	text := message{kind: string(v.Action), text: v.Text, toPerson: !inChild, toModel: inChild}
	switch {
	case e.Kind == Command:
	case v.Action == Refuse, v.Action == Stop && e.Loop != "":
		text.toPerson, text.toModel = false, true
	case v.Action == Stop:
		// It stands in the conversation as the model's answer.
		text.toModel = true
	}
	return append(all, text)
}

var (
	onlyForModel = regexp.MustCompile(`(?i)hand back|wind down now|your turn|do not re|say what|start nothing|` +
		`the person|yourself|will not help`)
	onlyForPerson = regexp.MustCompile(`agent-guard (allow|pause|resume|priority)|config (set|unset)|\[allow-|/compact|` +
		`\b[A-Z]+_[A-Z_]+\b|config\.toml|\bEsc\b|(?i:your (next )?prompt|your \S+ window|you have a plan)`)
	saysNothing = regexp.MustCompile(`%!|\b0 (tokens in 0|points|agents)\b| ,|\.\.|\S  \S`)
	// The first figure of a fact, and the limit at its end.
	limitAtEnd = regexp.MustCompile(`([\d.]+[kMB]?) [^;:.]*, and the (?:limit|budget) is ([\d.]*\d[kMB]?)\b`)
	figures    = regexp.MustCompile(`\$?\d+(\.\d+)?([kMB%]| min| h\b|-hour)?`)
)

// fault says what is wrong with the message, or returns "".
func (m message) fault() string {
	if found := onlyForModel.FindString(m.text); found != "" && m.toPerson {
		return "the person reads " + found
	}
	if found := onlyForPerson.FindString(m.text); found != "" && m.toModel {
		return "the model reads " + found
	}
	if found := saysNothing.FindString(m.text); found != "" {
		return fmt.Sprintf("it has %q", found)
	}
	for _, found := range limitAtEnd.FindAllStringSubmatch(m.text, -1) {
		if found[1] == found[2] {
			return "it gives the limit twice"
		}
	}
	return ""
}

var proofread sync.Map

func (l *loop) proofread(e *Event, v Verdict) {
	l.t.Helper()
	for _, m := range messagesOf(v, e, l.sessions[l.session].Lineage.Depth > 0) {
		if _, seen := proofread.Load(m); seen || m.text == "" {
			continue
		}
		if fault := m.fault(); fault != "" {
			l.t.Fatalf("in this %s, %s: %s", m.kind, fault, m.text)
		}
		proofread.Store(m, true)
		if os.Getenv("MESSAGES") != "" {
			m.printOnce()
		}
	}
}

func (m message) printOnce() {
	if _, seen := proofread.LoadOrStore(figures.ReplaceAllString(fmt.Sprint(m), ""), true); !seen {
		fmt.Printf("%s (person %v, model %v): %s\n", m.kind, m.toPerson, m.toModel, m.text)
	}
}

// repeatedFigure returns a figure that the text gives twice, or "".
func repeatedFigure(text string) string {
	all := figures.FindAllString(text, -1)
	for i, figure := range all {
		if slices.Contains(all[:i], figure) {
			return figure
		}
	}
	return ""
}

// No two of these settings give the same figure, so one that comes twice was said twice.
func TestEveryRuleSpeaksToItsReaderAndSaysEachFigureOnce(t *testing.T) {
	policy := newWorld(t, "SESSION_AGENTS_MAX=9", "SESSION_TOKENS_MAX=7M", "WINDOW_SECONDS=660", "FUSE_SECONDS=720",
		"DEPTH_MAX=2", "REWRITES_MAX=6", "PROCESS_DEPTH_MAX=4").policy
	for _, rule := range Rules {
		for _, inChild := range []bool{false, true} {
			for _, said := range rule.SayAll(policy, inChild, start) {
				for _, m := range messagesOf(said.Verdict, said.Event, inChild) {
					if fault := m.fault(); fault != "" {
						t.Errorf("in the %s of %s, %s: %s", m.kind, rule.Name, fault, m.text)
					}
					if figure := repeatedFigure(m.text); figure != "" {
						t.Errorf("the %s of %s has %s twice: %s", m.kind, rule.Name, figure, m.text)
					}
				}
			}
		}
	}
}

func TestStopDoesNotRepeatWhatItsRuleHasSaidOfTheSpend(t *testing.T) {
	main := newWorld(t, "BUDGET_USD=3").unattended()
	main.usd = 1.1
	_, stop := until(main.work)
	equal(t, "mentions of the spend", strings.Count(stop.Notices[0], "$3.30"), 1)

	main = newWorld(t).unattended().onPlan(1, 10)
	_, stop = until(func() outcome {
		main.windows[1].Percent++
		return main.work()
	})
	equal(t, "mentions of the points", strings.Count(stop.is(Stop, "budget").Notices[0], "15"), 1)
}
