package drill

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
)

// compactionMark is in the prompt with which Claude Code asks for a summary. That request carries the loop's tools.
const compactionMark = "detailed summary of"

func route(api *drill.API, routes *http.ServeMux) { routes.Handle("POST /v1/messages", server{api}) }

// server speaks Anthropic's Messages API, with the headers that report a plan.
type server struct{ *drill.API }

func (s server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x, err := wire.ReadMessages(r)
	if err != nil {
		return
	}
	x.Session = r.Header.Get("X-Claude-Code-Session-Id")
	x.Agent = r.Header.Get("X-Claude-Code-Agent-Id")
	x.Side = x.Side || strings.Contains(x.News, compactionMark)
	id := s.ID(s.Answer(&x))
	if !x.Reply.Await(r.Context()) {
		return
	}
	w.Header().Set("Request-Id", "req_drill"+id)
	s.reportPlan(w.Header(), x.Reply)
	if x.Reply.LockedOut {
		cause := wire.Object{"type": "rate_limit_error", "message": "The plan window is spent."}
		wire.Respond(w, http.StatusTooManyRequests, wire.Object{"type": "error", "error": cause})
		return
	}
	wire.StreamMessage(w, x, id)
}

func (s server) reportPlan(h http.Header, reply drill.Reply) {
	const prefix = "Anthropic-Ratelimit-Unified-"
	window := func(name string, percent float64, resets time.Time) {
		h.Set(prefix+name+"-Utilization", strconv.FormatFloat(percent/100, 'f', 4, 64))
		h.Set(prefix+name+"-Reset", strconv.FormatInt(resets.Unix(), 10))
	}
	if reply.SpendLimit > 0 {
		window("Overage", reply.SpendLimit, s.WeeklyReset())
		h.Set(prefix+"Status", "allowed")
	}
	if reply.Plan == nil {
		return
	}
	window("5h", reply.Plan.FiveHour, cmp.Or(reply.Plan.Reset, s.FiveHourReset()))
	window("7d", reply.Plan.Weekly, s.WeeklyReset())
	h.Set(prefix+"Status", "allowed")
	if reply.LockedOut {
		h.Set(prefix+"Status", "rejected")
		h.Set(prefix+"Representative-Claim", "five_hour")
		h.Set(prefix+"Reset", h.Get(prefix+"5h-Reset"))
	}
}
