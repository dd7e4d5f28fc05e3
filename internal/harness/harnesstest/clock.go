package harnesstest

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// clockFile carries the clock from one tape of a script to the next.
const clockFile = "clock.json"

// clock moves a recording's times to the present. A tape plays faster than it was recorded, so one shift for all
// would put lines in the future. Each time keeps its place between the two hooks around it instead.
type clock struct{ Moments []moment }

// moment is when a step was recorded and when it was played, in Unix milliseconds.
type moment struct{ Recorded, Played int64 }

// stamps matches times as clients write them: RFC 3339, or Unix time in milliseconds or seconds as a JSON number.
var stamps = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:.]+Z"|:[12]\d{9}(\d{3})?\b`)

const stampLayout = `"2006-01-02T15:04:05.000Z"`

func loadClock() *clock {
	c := &clock{}
	data, _ := os.ReadFile(clockFile)
	_ = json.Unmarshal(data, c)
	return c
}

func (c *clock) save() error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return os.WriteFile(clockFile, data, 0o600)
}

// reach notes that the recording has come to this time.
func (c *clock) reach(stamp string) error {
	recorded, err := time.Parse(time.RFC3339, stamp)
	c.Moments = append(c.Moments, moment{recorded.UnixMilli(), time.Now().UnixMilli()})
	return err
}

// shift moves every time in a text. Before the first moment is reached it changes nothing.
func (c *clock) shift(text string) string {
	if len(c.Moments) == 0 {
		return text
	}
	return stamps.ReplaceAllStringFunc(text, func(stamp string) string {
		if at, err := time.Parse(`"`+time.RFC3339+`"`, stamp); err == nil {
			return time.UnixMilli(c.played(at.UnixMilli())).UTC().Format(stampLayout)
		}
		number, _ := strconv.ParseInt(stamp[1:], 10, 64)
		if number < 1e10 {
			return ":" + strconv.FormatInt(c.played(number*1000)/1000, 10)
		}
		return ":" + strconv.FormatInt(c.played(number), 10)
	})
}

func (c *clock) played(recorded int64) int64 {
	next := slices.IndexFunc(c.Moments, func(m moment) bool { return m.Recorded >= recorded })
	// A time that is still to come, such as a window's reset, must be the same wherever it is named.
	if next <= 0 {
		return recorded + c.Moments[0].Played - c.Moments[0].Recorded
	}
	from, to := c.Moments[next-1], c.Moments[next]
	return from.Played + (recorded-from.Recorded)*(to.Played-from.Played)/(to.Recorded-from.Recorded)
}
