package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/guard"
)

// read gives the last request a reading.
func (l *Log) read(kind string, percent float64, reset time.Duration) {
	l.windows[int32(len(l.requests)-1)] = []guard.Window{{Kind: kind, Percent: percent, ResetsAt: aMonday.Add(reset)}}
}

func describeWindows(groups []Group) string {
	var rows []string
	for _, g := range groups {
		w := g.Window
		row := fmt.Sprintf("%s %s-%s $%.0f", g.Harness, w.From.Format("Mon 15:04"), w.To.Format("Mon 15:04"), g.USD)
		if w.Recorded {
			row += fmt.Sprintf(" %.0f%%", w.Percent)
		}
		if w.Metered {
			row += " metered"
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "; ")
}

func TestBlocksBeginWithTheirFirstRequestUnlessALockOutTells(t *testing.T) {
	plan, other, metered := logOf("a", "plan"), logOf("b", "other"), logOf("a", "key")
	metered.Billing = guard.Metered
	for _, minute := range []time.Duration{50, 349, 351, 600, 660} {
		plan.pay(minute*time.Minute, 1)
	}
	plan.lockOuts = []LockOut{{At: aMonday.Add(11 * time.Hour), ResetsAt: aMonday.Add(14 * time.Hour)}}
	other.pay(10*time.Hour, 7)
	metered.pay(10*time.Hour+time.Minute, 9)
	h := historyOf(plan, other, metered)
	expect(t, "blocks", describeWindows(h.Groups("block", time.UTC)),
		"a Mon 00:50-Mon 05:50 $2; a Mon 05:51-Mon 09:00 $1; a Mon 09:00-Mon 14:00 $2 100%; "+
			"b Mon 10:00-Mon 15:00 $7; a Mon 10:01-Mon 15:01 $9 metered")
	l := h.LockOuts[0]
	expect(t, "what filled the window", fmt.Sprint(l.USD, l.Causes.Class.Output.USD, len(l.Sessions), l.Sessions[0].Key), "2 2 1plan")
}

func TestReadingsTellTwoAccountsBlocksApart(t *testing.T) {
	work, own := logOf("a", "work"), logOf("a", "own")
	work.pay(time.Hour, 1)
	work.read(guard.FiveHour, 0, 6*time.Hour)
	for i := range time.Duration(3) {
		work.pay(2*time.Hour+i*time.Hour, 1)
		work.read(guard.FiveHour, float64(10+i), 5*time.Hour+30*time.Minute+i*time.Second)
		own.pay(2*time.Hour+i*time.Hour+time.Minute, 2)
		own.read(guard.FiveHour, 40, 7*time.Hour)
	}
	expect(t, "blocks", describeWindows(historyOf(work, own).Groups("block", time.UTC)),
		"a Mon 00:30-Mon 05:30 $4 12%; a Mon 02:00-Mon 07:00 $6 40%")
}

func TestWeeksBeginOnTheLocalMondayUnlessAResetIsRecorded(t *testing.T) {
	const day = 24 * time.Hour
	log := logOf("a", "s")
	for _, after := range []time.Duration{4 * time.Hour, 6 * time.Hour, 8 * day, 11 * day} {
		log.pay(after, 1)
	}
	log.read(guard.Weekly, 30, 17*day)
	log.pay(18*day, 1)
	expect(t, "weeks", describeWindows(historyOf(log).Groups("week", time.FixedZone("", -5*3600))),
		"a Mon 00:00-Mon 00:00 $1; a Mon 00:00-Mon 00:00 $1; a Mon 00:00-Wed 19:00 $1; "+
			"a Wed 19:00-Wed 19:00 $1 30%; a Wed 19:00-Mon 00:00 $1")
}

func TestTheOpenBlockIsProjectedAtThePaceOfItsLastHour(t *testing.T) {
	log := logOf("a", "s")
	log.pay(10*time.Minute, 6)
	log.pay(90*time.Minute, 4)
	log.read(guard.FiveHour, 50, 5*time.Hour)
	h := historyOf(log)
	outlook := func(now time.Duration) string {
		groups := h.Groups("block", time.UTC)
		h.AddOutlooks(groups, aMonday.Add(now))
		o := groups[0].Window.Outlook
		if o == nil {
			return "closed"
		}
		return fmt.Sprintf("$%.0f/h $%.0f %.0f%% %s", o.USDPerHour, o.USD, o.Percent, o.FullAt.Format("15:04"))
	}
	expect(t, "at work", outlook(2*time.Hour), "$4/h $22 110% 04:30")
	expect(t, "at rest", outlook(3*time.Hour), "$0/h $10 50% 00:00")
	expect(t, "after the reset", outlook(5*time.Hour), "closed")
}
