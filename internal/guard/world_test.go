package guard_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
)

// failer is what *testing.T and *rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a machine on a virtual clock.
type world struct {
	t        failer
	policy   *guard.Policy
	now      time.Time
	pool     guard.Pool
	sessions map[string]*guard.Session
	dead     map[int]bool
	journal  []string
	alerts   []guard.Alert
	serial   int
}

var start = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func newWorld(t failer, settings ...string) *world {
	values := map[string]string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		values[name] = value
	}
	c := config.Resolve(config.Layer{Values: values})
	if len(c.Problems) > 0 {
		t.Fatalf("%v", c.Problems)
	}
	return &world{t: t, policy: &c.Policy, now: start, sessions: map[string]*guard.Session{}, dead: map[int]bool{}}
}

func (w *world) Liveness(p guard.Process) guard.Liveness {
	switch {
	case p.Namespace != 0:
		return guard.Unknown
	case w.dead[p.PID]:
		return guard.Gone
	}
	return guard.Alive
}

func (w *world) Session(id string) *guard.Session { return w.sessions[id] }
func (w *world) pass(d time.Duration)             { w.now = w.now.Add(d) }

func (w *world) id(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

// word returns letters that it has not returned before. Texts that differ only in an id's number are drift.
func (w *world) word() string {
	w.serial++
	return drill.Word(w.serial)
}

func (w *world) journalledOnce(row string) {
	w.t.Helper()
	if got := len(slices.DeleteFunc(slices.Clone(w.journal), func(r string) bool { return r != row })); got != 1 {
		w.t.Fatalf("%q is journalled %d times: %q", row, got, w.journal)
	}
}

func (w *world) order(words string) {
	order, err := guard.ParseOrder(strings.Fields(words), w.now)
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	w.pool.Give(order, w, w.now)
}

// loop is a main loop or an agent, as its harness drives it.
type loop struct {
	*client
	id      string
	context int64
	// notes is all that the model has been told.
	notes []string
}

// client is a harness process.
type client struct {
	*world
	session string
	pid     int
	present bool
	// A namespace other than 0 is one whose processes cannot be seen.
	namespace uint64
	lacks     guard.Lacks
	account   string
	// run names the job's run of which it is a part.
	run    string
	parent *client
	// windows are reported with each response, which costs usd.
	windows []guard.Window
	usd     float64
	// model is that of every loop, and can what the adapter declares at every gate.
	model string
	can   guard.Abilities
}

func (w *world) unattended() *loop { return w.open(&client{}) }
func (w *world) attended() *loop   { return w.open(&client{present: true}) }
func (l *loop) child() *loop       { return l.open(&client{parent: l.client}) }

func (w *world) open(c *client) *loop {
	c.world, c.session, c.usd = w, w.id("session"), 0.01
	c.model = "claude-opus-4-6"
	w.sessions[c.session] = &guard.Session{}
	main := &loop{client: c, context: 20_000}
	main.restart()
	return main
}

// restart takes the session up in a new process.
func (l *loop) restart() {
	l.serial++
	l.pid = l.serial
	l.send(guard.Event{Kind: guard.SessionStart})
}

func (l *loop) onPlan(fiveHour, weekly float64) *loop {
	l.windows = []guard.Window{
		{Kind: guard.FiveHour, Percent: fiveHour, ResetsAt: start.Add(3 * time.Hour)},
		{Kind: guard.Weekly, Percent: weekly, ResetsAt: start.Add(72 * time.Hour)},
	}
	return l
}

// outcome is a verdict that can be checked, and whose gate can be asked again.
type outcome struct {
	guard.Verdict
	loop  *loop
	event guard.Event
}

func (l *loop) send(e guard.Event) outcome {
	l.t.Helper()
	sent := e
	e.Session, e.Loop, e.Attended, e.Open = l.session, l.id, l.present, slices.Clone(e.Open)
	e.Source = guard.Source{Harness: "test", Account: "account", Process: guard.Process{PID: l.pid, Namespace: l.namespace}, Lacks: l.lacks}
	e.Source.Account += l.account
	e.Source.Run = l.run
	e.Can = l.can
	if err := e.Validate(); err != nil {
		l.t.Fatalf("%v", err)
	}
	e.Digest(fingerprint.New(nil), l.now)
	state := guard.State{Session: l.sessions[l.session], Pool: &l.pool, Machine: l.world}
	for above := l.parent; above != nil; above = above.parent {
		state.Parent, state.Root = l.sessions[l.parent.session], l.sessions[above.session]
	}
	verdict := guard.Decide(l.policy, state, &e, l.now)
	verdict.Band = state.Band(l.policy, l.now)
	for _, r := range verdict.Records {
		l.journal = append(l.journal, strings.Join(strings.Fields(r.What+" "+r.Rule+" "+r.Detail), " "))
	}
	if verdict.Alert != nil {
		l.alerts = append(l.alerts, *verdict.Alert)
	}
	if verdict.Note != "" {
		l.notes = append(l.notes, verdict.Note)
	}
	l.proofread(&e, verdict)
	return outcome{verdict, l, sent}
}

// is checks the action and, if given, the strongest rule.
func (o outcome) is(action guard.Action, rule ...string) outcome {
	o.loop.t.Helper()
	if o.Action != action || len(rule) > 0 && (len(o.Reasons) == 0 || o.Reasons[0].Rule != rule[0]) {
		o.loop.t.Fatalf("at +%s the %s gate gave %+v, want %s %v", o.loop.now.Sub(start), o.event.Kind, o.Verdict, action, rule)
	}
	return o
}

func (o outcome) says(part string) outcome {
	o.loop.t.Helper()
	all := o.Text + o.Note + strings.Join(o.Notices, "")
	if o.Question != nil {
		all += o.Question.Text
	}
	if !strings.Contains(all, part) {
		o.loop.t.Fatalf("%q is missing from %q", part, all)
	}
	return o
}

func (o outcome) again() outcome { return o.loop.send(o.event) }

// slept asks again after the sleep that the verdict names.
func (o outcome) slept() outcome {
	o.loop.pass(time.Duration(o.RetryMS) * time.Millisecond)
	return o.again()
}

// settled sleeps for as long as the gate says wait.
func (o outcome) settled() outcome {
	for i := 0; o.Action == guard.Wait && i < 10_000; i++ {
		o = o.slept()
	}
	return o
}

func (o outcome) answer(choice guard.Choice) outcome {
	o.loop.t.Helper()
	o.is(guard.Ask).loop.send(guard.Event{Kind: guard.Answered, Ticket: o.event.Ticket, Choice: choice})
	return o
}

func (l *loop) prompt(origin guard.Origin, text string) outcome {
	return l.send(guard.Event{Kind: guard.PromptGate, Ticket: l.world.id("p"), Origin: origin, Text: text})
}

func (l *loop) command(args string) outcome {
	return l.send(guard.Event{Kind: guard.Command, Origin: guard.FromPerson, Text: args})
}

func (l *loop) spawn() outcome {
	return l.send(guard.Event{Kind: guard.AgentGate, Ticket: l.world.id("a"), Model: l.model})
}

// started completes an admission.
func (o outcome) started() *loop {
	o.loop.t.Helper()
	agent := &loop{client: o.loop.client, id: o.loop.world.id("agent"), context: 20_000}
	o.is(guard.Allow).loop.send(guard.Event{Kind: guard.AgentStarted, Ticket: o.event.Ticket, Agent: agent.id})
	return agent
}

func (l *loop) agents(n int) (all []*loop) {
	l.t.Helper()
	for range n {
		all = append(all, l.spawn().started())
	}
	return all
}

func (l *loop) end() outcome { return l.send(guard.Event{Kind: guard.TurnEnd}) }

func (l *loop) requestGate() outcome {
	return l.send(guard.Event{Kind: guard.RequestGate, Ticket: l.world.id("r"), Model: l.model})
}

func (l *loop) respond(usage guard.Usage) {
	l.pass(2 * time.Second)
	l.send(guard.Event{Kind: guard.Response, Usage: &usage, Windows: l.windows, Price: guard.Price{USD: l.usd, Known: l.usd > 0}})
}

// request sends a request, if it may, and gets its response.
func (l *loop) request() outcome { return l.requestGate().responded() }

func (o outcome) responded() outcome {
	if o.Action == guard.Allow {
		o.loop.respond(guard.Usage{CacheRead: o.loop.context})
	}
	return o
}

func (l *loop) callGate(command string) outcome {
	return l.send(guard.Event{Kind: guard.ToolGate, Ticket: l.world.id("t"), Tool: "shell", Shell: command})
}

// gives completes a call. An output that begins with "error" is a failure.
func (o outcome) gives(output string) outcome {
	if o.Action == guard.Allow {
		o.loop.send(guard.Event{Kind: guard.ToolResult, Ticket: o.event.Ticket, Text: output, Failed: strings.HasPrefix(output, "error")})
	}
	return o
}

// step is a request and one call. It returns the request's verdict unless that allowed it.
func (l *loop) step(command, output string) outcome {
	if request := l.request(); request.Action != guard.Allow {
		return request
	}
	return l.callGate(command).settled().gives(output)
}

// work is a step that makes progress.
func (l *loop) work() outcome { return l.step("work on "+l.word(), "ok") }

// until repeats a step while it is allowed, and returns how often that was.
func until(step func() outcome) (int, outcome) {
	for n := 0; ; n++ {
		if o := step(); o.Action != guard.Allow || n == 5000 {
			return n, o
		}
	}
}

func equal[T comparable](t failer, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
