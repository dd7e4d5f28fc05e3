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

// farthestReset is beyond the longest window, a month. A reset that is later has been misread.
const farthestReset = 40 * 24 * time.Hour

// readLockOut reads an API error, if it is a lock-out in any of its three forms: structured, with a Unix time after
// a bar, or in prose.
func (r *reader) readLockOut(l *line, at int64) {
	text := firstText(l.content)
	var locked transcript.LockOut
	if jsonscan.Field(l.quota, "status").Text() == "rejected" {
		locked.Window = jsonscan.Field(l.quota, "rateLimitType").Text()
		locked.ResetsAt = 1000 * jsonscan.Field(l.quota, "resetsAt").Count()
	} else if !lockOut().MatchString(text) {
		return
	}
	locked.Window = cmp.Or(locked.Window, proseWindow(text))
	locked.ResetsAt = cmp.Or(locked.ResetsAt, epochReset(text), proseReset(text, time.UnixMilli(at)))
	if ahead := locked.ResetsAt - at; ahead < 0 || ahead > farthestReset.Milliseconds() {
		locked.ResetsAt = 0
	}
	r.Emit(transcript.Entry{Kind: transcript.LockedOut, At: at, LockOut: locked})
}

func proseWindow(text string) string {
	switch {
	case strings.Contains(text, "weekly limit"):
		return guard.Weekly
	case strings.Contains(text, "session limit"), strings.Contains(text, "5-hour limit"):
		return guard.FiveHour
	}
	return ""
}

// epochReset reads "usage limit reached|1750000000", or gives 0.
func epochReset(text string) int64 {
	_, seconds, _ := strings.Cut(text, "|")
	return 1000 * jsonscan.New([]byte(seconds)).Count()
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
	day, hour, minute, half, zoneName := parts[1], parts[2], parts[3], parts[4], parts[5]
	zone, err := time.LoadLocation(cmp.Or(zoneName, "Local"))
	if err != nil {
		return 0
	}
	at = at.In(zone)
	date := at.Format("2006 ") + cmp.Or(day, at.Format("Jan 2"))
	clock := hour + cmp.Or(minute, ":00") + half
	reset, err := time.ParseInLocation("2006 Jan 2 3:04pm", date+" "+clock, zone)
	switch {
	case err != nil:
		return 0
	case reset.Before(at) && day == "":
		reset = reset.AddDate(0, 0, 1)
	case reset.Before(at):
		reset = reset.AddDate(1, 0, 0)
	}
	return reset.UnixMilli()
}
