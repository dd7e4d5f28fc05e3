package claudecode

import (
	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// billsLine is the type of the line in which the client saves what the session has cost so far, by model.
const billsLine = "cost-state"

// readBills keeps the session's latest figures. A fork's file may begin with those of its origin.
func (r *reader) readBills(l *line) {
	if r.Purpose == transcript.ForHooks || string(l.session) != r.Session {
		return
	}
	r.Bills = nil
	s := jsonscan.New(l.modelUsage)
	for model := range s.Fields() {
		bill := transcript.Bill{Model: jsonscan.Unescape(model), At: r.state.LastAt, Doubtful: l.hasUnknownCost}
		readBill(s, &bill)
		// The client prices a model that it does not know, such as a local one, like one of its own.
		if bill.Doubtful && !guard.IsClaude(bill.Model) {
			bill.USD = 0
		}
		r.Bills = append(r.Bills, bill)
	}
}

func readBill(s *jsonscan.Scanner, bill *transcript.Bill) {
	for key := range s.Fields() {
		switch string(key) {
		case "inputTokens":
			bill.Input = s.Count()
		case "outputTokens":
			bill.Output = s.Count()
		case "cacheReadInputTokens":
			bill.CacheRead = s.Count()
		case "cacheCreationInputTokens":
			bill.CacheWrite = s.Count()
		case "cacheCreationEphemeral1hInputTokens":
			bill.CacheWriteHour = s.Count()
		case "webSearchRequests":
			bill.Searches = s.Count()
		case "costUSD":
			bill.USD = transcript.Amount(s.Raw())
		}
	}
}
