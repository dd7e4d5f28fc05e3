// Package schedule says when a job should run, and judges whether it did.
//
// A slot is a time at which a run is due. [Judge] matches a job's attempts to its slots, and [CronLine] writes the
// crontab line that starts it.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	day    = 24 * time.Hour
	reboot = "@reboot"

	longestDefaultGrace = 15 * time.Minute
	longestEarliness    = 2 * time.Minute
)

// Schedule is stored in the ledger as JSON and compared with ==. The zero value means none (paused).
type Schedule struct {
	// Cron is five fields with Debian cron's meaning, or @daily and the like. @reboot has no slots and needs Every.
	Cron string `json:"cron,omitempty"`
	// Every means "at least once every N".
	Every time.Duration `json:"every,omitempty"`
	// Zone is an IANA name. Empty means UTC.
	Zone string `json:"zone,omitempty"`
	// Grace is how late a start may be and still be on time. 0 means half the shortest interval, up to 15 minutes.
	Grace time.Duration `json:"grace,omitempty"`
}

// Validate returns an error that names the cause and the fix. The other methods take an invalid schedule as none.
func (s Schedule) Validate() error {
	_, err := s.calendar()
	return err
}

// calendar validates the schedule. It returns nil for one that has no fixed times.
func (s Schedule) calendar() (*calendar, error) {
	zone, err := loadZone(s.Zone)
	if err != nil {
		return nil, err
	}
	text := strings.TrimSpace(s.Cron)
	switch {
	case s.Grace < 0:
		return nil, fmt.Errorf("the grace %s is negative: give a time such as 30m, or leave it out", s.Grace)
	case s.Every != 0 && s.Every < time.Second:
		return nil, fmt.Errorf("every %s is too short: give a second or more", s.Every)
	case text == reboot && s.Every == 0:
		return nil, errors.New(`@reboot has no times to check: also set "every" to the longest gap that is acceptable`)
	case text == reboot || s.Cron == "":
		return nil, nil
	case s.Every != 0:
		return nil, errors.New(`both a cron expression and "every" are set: keep one of them`)
	}
	e, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("cron expression %q: %w", s.Cron, err)
	}
	return &calendar{expression: e, zone: zone}, nil
}

// Next returns the first n times after a moment, in the schedule's zone. Every counts from that moment.
// A time that a clock change skips is given as the moment of the change, which is when Debian's cron runs it.
func (s Schedule) Next(after time.Time, n int) (times []time.Time) {
	c, err := s.calendar()
	switch {
	case err != nil:
	case c != nil:
		for slot := range c.slots(after.Add(time.Nanosecond)) {
			if len(times) >= n {
				break
			}
			times = append(times, slot.at)
		}
	case s.Every > 0:
		zone, _ := loadZone(s.Zone)
		for range n {
			after = after.Add(s.Every)
			times = append(times, after.In(zone))
		}
	}
	return times
}

// PerDay returns the most runs expected in one local day of the coming year: at least 1, or 0 with no schedule.
func (s Schedule) PerDay(now time.Time) int {
	c, err := s.calendar()
	switch {
	case c != nil:
		return c.mostPerDay(now)
	case err == nil && s.Every > 0:
		return int((day-1)/s.Every) + 1
	}
	return 0
}

// leeway is how far from its slot a start may be and still be on time.
type leeway struct{ early, grace time.Duration }

// leeway scales with the interval, so that by default no start is on time for two slots.
func (s Schedule) leeway(interval time.Duration) leeway {
	l := leeway{early: min(interval/4, longestEarliness), grace: s.Grace}
	if l.grace == 0 {
		l.grace = min(interval/2, longestDefaultGrace)
	}
	return l
}
