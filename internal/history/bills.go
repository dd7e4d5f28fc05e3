package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/price"
	"agent-guard/internal/price/name"
)

// billedSession is a session whose harness has said what it cost.
type billedSession struct {
	bills []transcript.Bill
	// spends is by the model that answered.
	spends map[string][]Spend
}

// applyBills prices the responses of each session that has bills at the rates that those show.
//
// A bill is not simply divided among them. It may cover requests that the transcript lacks, or that are charged to
// the origin of a fork, and it lacks those of a run that crashed or is still going on.
func (h *History) applyBills(models catalogue) {
	sessions := map[string]*billedSession{}
	for _, log := range h.logs {
		if len(log.Bills) > 0 {
			sessions[log.Session] = &billedSession{log.Bills, map[string][]Spend{}}
		}
	}
	for _, s := range h.Spends {
		if session := sessions[s.Log.Session]; session != nil {
			session.spends[s.Model] = append(session.spends[s.Model], s)
		}
	}
	for _, session := range sessions {
		for _, model := range slices.Sorted(maps.Keys(session.spends)) {
			if bill := session.billOf(model); outranks(bill, model, models.find(model)) {
				applyBill(bill, session.spends[model], models)
			}
		}
	}
}

// outranks reports whether a bill is believed over the price of the model that answered. It is not over the user's
// own, nor where a gateway put a listed model of another family in place of the one that the harness priced.
func outranks(bill transcript.Bill, id string, answered price.Model) bool {
	isListed := answered.Known() && !answered.Guess
	isReplaced := isListed && name.Parse(id).Family != name.Parse(bill.Model).Family
	return bill.USD > 0 && !answered.Own && !isReplaced
}

// billOf returns the bill of a model that answered, or the zero Bill. One that answered under an alias takes the
// smallest bill that can hold its tokens, of those whose own model never answered.
func (s *billedSession) billOf(model string) (found transcript.Bill) {
	if i := slices.IndexFunc(s.bills, func(b transcript.Bill) bool { return b.Model == model }); i >= 0 {
		return s.bills[i]
	}
	var tokens int64
	for _, spend := range s.spends[model] {
		if spend.At <= s.bills[0].At {
			tokens += spend.Tokens()
		}
	}
	for _, bill := range s.bills {
		fits := s.spends[bill.Model] == nil && 0 < tokens && tokens <= bill.Tokens()
		if fits && (found.Model == "" || bill.Tokens() < found.Tokens()) {
			found = bill
		}
	}
	return found
}

// standIn gives the proportions between the classes of tokens, for a model that the list lacks.
const standIn = "opus"

// applyBill scales the list prices of some responses by how the bill differs from the list price of its own tokens.
func applyBill(bill transcript.Bill, spends []Spend, models catalogue) {
	model := models.find(bill.Model)
	if model.Own {
		model = price.Listed(bill.Model)
	}
	guessed := bill.Doubtful && (model.Guess || !model.Known())
	if !model.Known() {
		model = price.Listed(standIn)
	}
	base := model.Rate(0, time.UnixMilli(bill.At))
	listed := base.Cost(bill.Usage)
	for _, s := range spends {
		// A bill does not say what part of it was in a higher tier or in fast mode.
		if s.At <= bill.At {
			listed += s.costAs(model) - base.Cost(s.Usage)
		}
	}
	if listed <= 0 {
		return
	}
	for _, s := range spends {
		s.USD = cmp.Or(s.StatedUSD, s.costAs(model)*bill.USD/listed)
		s.Priced = true
		s.Guessed = guessed
	}
}
