package wire

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"agent-guard/internal/drill"
)

// AnswerMessages answers an exchange from the script as Anthropic's Messages API does, with the headers that report a
// plan. translate, if set, puts a call into the client's terms.
func AnswerMessages(
	w http.ResponseWriter, r *http.Request, api *drill.API, x drill.Exchange, translate func(drill.Call) drill.Call,
) {
	id := api.ID(api.Answer(&x))
	if !x.Reply.Await(r.Context()) {
		return
	}
	w.Header().Set("Request-Id", "req_drill"+id)
	reportPlan(w.Header(), api, x.Reply)
	if x.Reply.LockedOut {
		cause := Object{"type": "rate_limit_error", "message": "The plan window is spent."}
		Respond(w, http.StatusTooManyRequests, Object{"type": "error", "error": cause})
		return
	}
	if translate != nil {
		x.Reply.Calls = slices.Clone(x.Reply.Calls)
		for i, call := range x.Reply.Calls {
			x.Reply.Calls[i] = translate(call)
		}
	}
	StreamMessage(w, x, id)
}

func reportPlan(h http.Header, api *drill.API, reply drill.Reply) {
	const prefix = "Anthropic-Ratelimit-Unified-"
	window := func(name string, percent float64, resets time.Time) {
		h.Set(prefix+name+"-Utilization", strconv.FormatFloat(percent/100, 'f', 4, 64))
		h.Set(prefix+name+"-Reset", strconv.FormatInt(resets.Unix(), 10))
	}
	if reply.SpendLimit > 0 {
		window("Overage", reply.SpendLimit, api.WeeklyReset())
		h.Set(prefix+"Status", "allowed")
	}
	if reply.Plan == nil {
		return
	}
	window("5h", reply.Plan.FiveHour, cmp.Or(reply.Plan.Reset, api.FiveHourReset()))
	window("7d", reply.Plan.Weekly, cmp.Or(reply.Plan.WeeklyReset, api.WeeklyReset()))
	h.Set(prefix+"Status", "allowed")
	if reply.LockedOut {
		h.Set(prefix+"Status", "rejected")
		h.Set(prefix+"Representative-Claim", "five_hour")
		h.Set(prefix+"Reset", h.Get(prefix+"5h-Reset"))
	}
}
