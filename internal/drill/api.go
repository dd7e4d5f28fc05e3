package drill

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/price"
)

// requestLimit ends any script that a fault has made endless.
const requestLimit = 25_000

// API is a scripted model on loopback. It keeps its own record of all that reaches it.
type API struct {
	// URL is the address to give a harness.
	URL string
	// Side answers the requests that carry no tools: titles, goal evaluators, prompt hooks.
	Side Script

	script  Script
	server  *http.Server
	started time.Time

	mu        sync.Mutex
	exchanges []Exchange
	steps     map[[2]string]int
}

// Exchange is a request and the reply that it got.
type Exchange struct {
	Request
	Reply Reply
	// Side marks a request that the harness made for itself.
	Side  bool
	Model string
	At    time.Time
}

// Serve starts an API that follows the script.
func Serve(stage *Stage, script Script) (*API, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the scripted API: %w", err)
	}
	api := &API{
		URL:     "http://" + listener.Addr().String(),
		Side:    sideReply,
		script:  script,
		started: time.Now(),
		steps:   map[[2]string]int{},
	}
	routes := http.NewServeMux()
	stage.Route(api, routes)
	api.server = &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = api.server.Serve(listener) }()
	return api, nil
}

// sideReply is small, and has the form that a compaction expects.
func sideReply(Request) Reply {
	return Reply{Text: "<summary>Work was done.</summary>", Usage: guard.Usage{Input: 100, Output: 10}}
}

// Close stops the API.
func (a *API) Close() { _ = a.server.Close() }

// Exchanges returns all that has reached the API, in order.
func (a *API) Exchanges() []Exchange {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.exchanges)
}

// Answer completes an exchange from the script and records it. It returns the exchange's serial number.
func (a *API) Answer(x *Exchange) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	x.At = time.Now()
	loop := [2]string{x.Session, x.Agent}
	switch {
	case len(a.exchanges) >= requestLimit:
	case x.Side:
		x.Reply = a.Side(x.Request)
	default:
		x.Step = a.steps[loop]
		a.steps[loop]++
		x.Reply = a.script(x.Request)
	}
	if x.Reply.Usage == (guard.Usage{}) && !x.Reply.LockedOut {
		x.Reply = x.Reply.At(20_000)
	}
	if x.Reply.Text == "" && len(x.Reply.Calls) == 0 {
		x.Reply.Text = "Done."
	}
	a.exchanges = append(a.exchanges, *x)
	return len(a.exchanges)
}

// ID makes of an exchange's serial number an id that no other API gives.
func (a *API) ID(serial int) string { return fmt.Sprintf("%d_%d", a.started.UnixNano(), serial) }

// FiveHourReset is when the plan's 5-hour window resets.
func (a *API) FiveHourReset() time.Time { return a.started.Add(2 * time.Hour) }

// WeeklyReset is when the plan's weekly window resets.
func (a *API) WeeklyReset() time.Time { return a.started.Add(72 * time.Hour) }

// Cost is the exchange's list price in US dollars.
func (x Exchange) Cost() float64 {
	return price.Listed(x.Model).Price(x.Reply.Usage, time.Now()).USD
}

// Await waits out a reply's delay. It reports false if the client has gone meanwhile.
func (r Reply) Await(ctx context.Context) bool {
	select {
	case <-time.After(r.Delay):
		return true
	case <-ctx.Done():
		return false
	}
}
