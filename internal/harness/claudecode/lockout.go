package claudecode

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// lockOut reads any of the three forms: structured, with a Unix time after a bar, or in prose.
func (r *reader) lockOut(l *line, at int64) {
	text := firstText(l.content)
	locked := transcript.LockOut{At: at, Window: jsonscan.Field(l.quota, "rateLimitType").Text(), ResetsAt: 1000 * jsonscan.Field(l.quota, "resetsAt").Count()}
	if jsonscan.Field(l.quota, "status").Text() != "rejected" {
		if locked = (transcript.LockOut{At: at}); !lockOut().MatchString(text) {
			return
		}
	}
	if _, epoch, found := strings.Cut(text, "|"); found && locked.ResetsAt == 0 {
		locked.ResetsAt = 1000 * jsonscan.New([]byte(epoch)).Count()
	}
	locked.ResetsAt = cmp.Or(locked.ResetsAt, proseReset(text, time.UnixMilli(at)))
	if ahead := locked.ResetsAt - at; ahead < 0 || ahead > (40*24*time.Hour).Milliseconds() {
		locked.ResetsAt = 0
	}
	for words, window := range map[string]string{"weekly limit": guard.Weekly, "session limit": guard.FiveHour, "5-hour limit": guard.FiveHour} {
		if locked.Window == "" && strings.Contains(text, words) {
			locked.Window = window
		}
	}
	r.LockOuts = append(r.LockOuts, locked)
}

var resets = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`resets (?:([A-Z][a-z]{2} \d+)(?:,| at) )?(\d+)(:\d\d)?([ap]m)(?: \((.+)\))?`)
})

// proseReset reads "resets 9:50pm (UTC)" or "resets Jan 2, 9am" as the first such time after the lock-out, or gives 0.
func proseReset(text string, at time.Time) int64 {
	parts := resets().FindStringSubmatch(text)
	if parts == nil {
		return 0
	}
	zone, err := time.LoadLocation(cmp.Or(parts[5], "Local"))
	if err != nil {
		return 0
	}
	at = at.In(zone)
	reset, err := time.ParseInLocation("2006 Jan 2 3:04pm", at.Format("2006 ")+cmp.Or(parts[1], at.Format("Jan 2"))+" "+parts[2]+cmp.Or(parts[3], ":00")+parts[4], zone)
	switch {
	case err != nil:
		return 0
	case reset.Before(at) && parts[1] == "":
		reset = reset.AddDate(0, 0, 1)
	case reset.Before(at):
		reset = reset.AddDate(1, 0, 0)
	}
	return reset.UnixMilli()
}
