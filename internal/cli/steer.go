package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/names"
	"agent-guard/internal/transport"
	"agent-guard/internal/transport/bridge"
	"agent-guard/internal/words"
)

// The keys of the live view.
const (
	downKey    = "j"
	upKey      = "k"
	stopKey    = "s"
	releaseKey = "r"
	quitKey    = "q"
	yesKey     = "y"
	noKey      = "n"
)

type frameKey struct {
	Key   string `json:"key"`
	Label string `json:"label"`
}

// cursor is where the person is in the view.
type cursor struct {
	target
	// Asking is the order that awaits a yes. One key alone gives none, as it may have been meant for a prompt.
	Asking guard.Verb `json:"asking,omitempty"`
	// Said is what came of the last key, and SaidAt when.
	Said   string    `json:"said,omitempty"`
	SaidAt time.Time `json:"said_at,omitzero"`
}

// saidFor is how long the outcome of a key stays in view.
const saidFor = 30 * time.Second

// viewRequest asks for the next frame.
type viewRequest struct {
	// Rows includes the one for the keys.
	Columns int    `json:"columns"`
	Rows    int    `json:"rows"`
	Cursor  cursor `json:"cursor"`
	// Key is empty if only time has passed.
	Key string `json:"key"`
}

// view gives the frames for one viewer.
type view struct {
	engine *engine.Engine
	// session is the one in which it is shown, if any.
	session string
	// isPerson lets the viewer see names and release loops.
	isPerson bool
	names    *nameCache
}

// paneView answers the shim of one bridge, which draws the view in a pane.
func paneView() transport.View {
	cache := &nameCache{}
	return func(e *engine.Engine, command bridge.Command, input json.RawMessage) (any, error) {
		var request viewRequest
		if err := json.Unmarshal(input, &request); err != nil {
			return nil, fmt.Errorf("the request for a frame is malformed: %w", err)
		}
		return view{engine: e, session: command.Session, isPerson: command.Private, names: cache}.next(request)
	}
}

// next carries out the request's key, and returns the frame that follows.
func (v view) next(request viewRequest) (frame, error) {
	const narrowest, lowest = 20, 4
	c := request.Cursor
	report, err := v.look(max(request.Columns, narrowest))
	if err != nil {
		return frame{}, err
	}
	if targets := report.targets(); !slices.Contains(targets, c.target) {
		// A yes that was meant for a loop which has ended must not fall on another.
		sameSession := slices.IndexFunc(targets, func(t target) bool { return t.Session == c.Session })
		c = cursor{target: append(targets, target{})[max(0, sameSession)], Said: c.Said, SaidAt: c.SaidAt}
	}
	if report.Time.Sub(c.SaidAt) > saidFor {
		c.Said = ""
	}
	if request.Key != "" {
		c = v.press(report, c, request.Key)
	}
	message := c.Said
	if c.Asking != "" {
		message = v.question(report, c)
	}
	return frame{
		Lines:  report.layOut(c.target, message, max(request.Rows, lowest)-1),
		Keys:   v.keys(c),
		Cursor: c,
		Closed: request.Key == quitKey,
	}, nil
}

func (v view) look(width int) (statusReport, error) {
	report, err := newStatus(v.engine, v.session, width)
	report.holdStill()
	if v.isPerson {
		v.names.fill(v.engine, report.Sessions)
	}
	return report, err
}

func (v view) keys(c cursor) []frameKey {
	if c.Asking != "" {
		return []frameKey{{yesKey, "yes"}, {noKey, "no"}}
	}
	keys := []frameKey{{downKey, "down"}, {upKey, "up"}, {stopKey, "stop"}}
	if v.isPerson {
		keys = append(keys, frameKey{releaseKey, "release"})
	}
	return append(keys, frameKey{quitKey, "quit"})
}

func (v view) press(r statusReport, c cursor, key string) cursor {
	targets := r.targets()
	place := slices.Index(targets, c.target)
	next := cursor{target: c.target}
	switch {
	case place < 0:
	case c.Asking != "" && key == yesKey:
		next.Said = v.give(r, c)
		next.SaidAt = r.Time
	case c.Asking != "":
	case key == downKey:
		next.target = targets[min(place+1, len(targets)-1)]
	case key == upKey:
		next.target = targets[max(place-1, 0)]
	case key == stopKey:
		next.Asking = guard.StopVerb
	case key == releaseKey:
		next.Asking = guard.AllowVerb
	}
	return next
}

// order is a stop, or else a release: `allow` for its usual time.
func (c cursor) order(now time.Time) guard.Order {
	verb := guard.AllowVerb
	if c.Asking == guard.StopVerb {
		verb = guard.StopVerb
	}
	order, _ := guard.ParseOrder([]string{string(verb)}, now)
	return order
}

func (v view) question(r statusReport, c cursor) string {
	order := c.order(r.Time)
	name := r.nameOf(c.target)
	switch {
	case order.Lifts():
		return fmt.Sprintf("Release %s? That lifts all its limits for %s.", name, words.Duration(order.Until.Sub(r.Time)))
	case c.Agent != "":
		return "Stop " + name + "? It first hands back its work."
	}
	return "Stop " + name + " and its agents?"
}

// give carries out the order that was asked about, and says what came of it.
func (v view) give(r statusReport, c cursor) string {
	order := c.order(r.Time)
	name := r.nameOf(c.target)
	var err error
	switch {
	case order.NeedsPerson() && !v.isPerson:
		err = guard.ErrNotAPerson
	case c.Agent != "":
		err = v.engine.GiveToAgent(order, c.Session, c.Agent)
	default:
		_, err = v.engine.Give(order, c.Session)
	}
	switch {
	case err != nil:
		return "Not done: " + err.Error() + "."
	case order.Lifts():
		return "Released " + name + " until " + words.Clock(order.Until, r.Time) + "."
	}
	return "Told " + name + " to stop."
}

// nameOf names one of the report's targets in a sentence.
func (r statusReport) nameOf(t target) string {
	s := r.Sessions[slices.IndexFunc(r.Sessions, func(s guard.SessionStatus) bool { return s.ID == t.Session })]
	for _, loop := range s.Loops[1:] {
		if loop.Key == t.Agent {
			return names.Agent(loop.Name, loop.Task)
		}
	}
	return `"` + r.label(s) + `"`
}
