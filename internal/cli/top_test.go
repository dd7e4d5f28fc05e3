package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/transport/bridge"
)

// viewer presses keys in a view of sessions that each have one agent.
type viewer struct {
	view
	t     *testing.T
	frame frame
}

func newViewer(t *testing.T, sessions int, isPerson bool) *viewer {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", "")
	e := engine.New(t.TempDir(), config.Resolve())
	v := &viewer{view: view{engine: e, isPerson: isPerson, names: &nameCache{}}, t: t}
	for i := range sessions {
		v.send(guard.Event{Kind: guard.RequestGate, Session: fmt.Sprintf("s%02d", i), Loop: "agent", Ticket: "r"})
	}
	return v
}

func (v *viewer) send(event guard.Event) {
	if _, err := v.engine.Handle(engine.Caller{Harness: "custom", Process: proc.Unseen}, &event); err != nil {
		v.t.Fatal(err)
	}
}

// press returns the screen after the keys, of which a space lets only time pass.
func (v *viewer) press(keys string, columns, rows int) (screen string) {
	for key := range strings.SplitSeq(keys, "") {
		var err error
		v.frame, err = v.next(viewRequest{columns, rows, v.frame.Cursor, strings.TrimSpace(key)})
		if err != nil {
			v.t.Fatal(err)
		}
	}
	for _, line := range v.frame.Lines {
		screen += line.Text + "\n"
	}
	return screen
}

func TestTheViewFitsEverySizeAndKeepsTheSelectionInSight(t *testing.T) {
	v := newViewer(t, 20, true)
	for _, size := range [][2]int{{20, 6}, {76, 6}, {80, 24}, {200, 100}} {
		screen := v.press("jjjjjjjjs", size[0], size[1])
		if !strings.Contains("\n"+screen, "\n> ") || !strings.Contains(screen, "Stop ") || len(v.frame.Lines) >= size[1] {
			t.Errorf("at %v the screen is:\n%s", size, screen)
		}
		for _, line := range v.frame.Lines {
			if textfile.Width(line.Text) > size[0] {
				t.Errorf("%q is wider than %d", line.Text, size[0])
			}
		}
		v.press("n", size[0], size[1])
	}
}

func TestAnOrderInTheViewNeedsAYesAPersonAndTheSameLoop(t *testing.T) {
	for about, c := range map[string]struct {
		isPerson  bool
		keys      string
		agentEnds bool
		want      string
		orders    int
	}{
		"a stop":                       {false, "js", false, "Told agent 1 to stop.", 1},
		"a release":                    {true, "jr", false, "Released agent 1 until", 1},
		"a model's release":            {false, "jr", false, "Not done: only a person can do this", 0},
		"another key after a question": {true, "sa", false, "> session s00", 0},
		"an agent that ends meanwhile": {true, "js", true, "> session s00", 0},
	} {
		v := newViewer(t, 1, c.isPerson)
		v.press(c.keys, 80, 24)
		if c.agentEnds {
			v.send(guard.Event{Kind: guard.TurnEnd, Session: "s00", Loop: "agent"})
		}
		screen := v.press("y", 80, 24)
		orders := 0
		_, _ = v.engine.Journal().Read(v.engine.Now().AddDate(0, 0, -1), func(r guard.Record) {
			if r.What == guard.WhatOverride {
				orders++
			}
		})
		if !strings.Contains(screen, c.want) || orders != c.orders {
			t.Errorf("%s gave %d orders, and the screen:\n%s", about, orders, screen)
		}
	}
}

func TestPastedTextIsNoKeys(t *testing.T) {
	for input, want := range map[string]string{
		"S": "s", "\x1b[B\x1b[B\x1bOA": "jjk", "sy": "", "just say yes": "j", "\x1b[C": "", "\x1b": "q", "j\x03": "q",
	} {
		if got := strings.Join(keysIn(input), ""); got != want {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}

func TestTheOutcomeOfAKeyLeavesTheViewAfterAWhile(t *testing.T) {
	v := newViewer(t, 1, true)
	if screen := v.press("jsy ", 80, 24); !strings.Contains(screen, "Told agent 1") {
		t.Errorf("at first the screen is:\n%s", screen)
	}
	v.engine.Now = func() time.Time { return time.Now().Add(time.Minute) }
	if screen := v.press(" ", 80, 24); strings.Contains(screen, "Told") {
		t.Errorf("a minute later the screen is:\n%s", screen)
	}
}

func TestStatusInAReleasedSessionSaysThatTheGuardIsOffThere(t *testing.T) {
	v := newViewer(t, 2, true)
	v.press("ry", 80, 24)
	for session, want := range map[string]string{"s00": "The guard is off in this session", "s01": "The guard is on."} {
		text, _, err := slash(v.engine, bridge.Command{Session: session})
		if err != nil || !strings.HasPrefix(text, want) {
			t.Errorf("in %s: %v\n%s", session, err, text)
		}
	}
}

func TestTheSlashCommandSendsTheTestOfNotifyToAShell(t *testing.T) {
	_, _, err := slash(newViewer(t, 0, true).engine, bridge.Command{Text: "config test-notify"})
	if err == nil || !strings.Contains(err.Error(), "in a shell") {
		t.Errorf("got %v", err)
	}
}
