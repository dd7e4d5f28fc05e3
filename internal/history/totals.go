package history

import (
	"cmp"
	"slices"
	"time"

	"agent-guard/internal/guard"
)

// Totals is tokens by class, and their estimated cost.
type Totals struct {
	Input      int64   `json:"input"`
	Output     int64   `json:"output"`
	CacheWrite int64   `json:"cache_write"`
	CacheRead  int64   `json:"cache_read"`
	Requests   int64   `json:"requests"`
	USD        float64 `json:"estimated_usd"`
	// GuessedUSD is the part of USD that rests on the prices of related models.
	GuessedUSD float64 `json:"guessed_usd"`
	// Unpriced is the tokens of the models that have no price, which USD leaves out.
	Unpriced int64 `json:"unpriced_tokens"`
	// Unfinished counts the responses whose final output the transcripts lack.
	Unfinished int64 `json:"unfinished_responses"`
}

func (t *Totals) add(s Spend) {
	t.Input += s.Input
	t.Output += s.Output
	t.CacheWrite += s.CacheWrite
	t.CacheRead += s.CacheRead
	t.USD += s.USD
	t.Requests += s.count()
	if s.Unfinished {
		t.Unfinished++
	}
	if s.Guessed {
		t.GuessedUSD += s.USD
	}
	if !s.Priced {
		t.Unpriced += s.Tokens()
	}
}

// Sum totals spends.
func Sum(spends []Spend) (t Totals) {
	for _, s := range spends {
		t.add(s)
	}
	return t
}

// Group is the totals of one day, block, week, session, project, model or harness.
type Group struct {
	Key string `json:"key"`
	// Harness is set for a session, a block and a week.
	Harness string `json:"harness,omitempty"`
	// Project and Title are a session's. Whoever shows a session looks its title up.
	Project string  `json:"project,omitempty"`
	Title   string  `json:"title,omitempty"`
	Window  *Window `json:"window,omitempty"`
	Totals
}

// Groupings is what totals can be grouped by.
var Groupings = []string{"day", "block", "week", "session", "project", "model", "harness"}

// Groups totals the history by one of Groupings: times in order, and the others with the costliest first.
func (h *History) Groups(by string, zone *time.Location) []Group {
	switch by {
	case "block":
		return h.windowGroups(guard.FiveHour, zone)
	case "week":
		return h.windowGroups(guard.Weekly, zone)
	case "session":
		return h.Sessions(h.Spends)
	case "project":
		return costliestFirst(groupsOf(h.Spends, func(s Spend) Group { return Group{Key: h.Project(s.Log.Session)} }))
	case "model":
		return costliestFirst(groupsOf(h.Spends, func(s Spend) Group { return Group{Key: s.Model} }))
	case "harness":
		return costliestFirst(groupsOf(h.Spends, func(s Spend) Group { return Group{Key: s.Log.Harness} }))
	}
	day := dayOf(zone)
	return groupsOf(h.Spends, func(s Spend) Group { return Group{Key: day(s)} })
}

// Sessions totals some of the history's spends by session, the costliest first.
func (h *History) Sessions(spends []Spend) []Group {
	return costliestFirst(groupsOf(spends, func(s Spend) Group {
		return Group{Key: s.Log.Session, Harness: s.Log.Harness, Project: h.Project(s.Log.Session)}
	}))
}

func (h *History) windowGroups(kind string, zone *time.Location) []Group {
	cutter := h.newWindowCutter(kind, zone)
	keys := map[*Window]string{}
	return groupsOf(h.Spends, func(s Spend) Group {
		w := cutter.windowOf(h.laneOf(s), s.Request)
		if keys[w] == "" {
			keys[w] = w.From.Format(time.RFC3339) + " " + s.Log.Harness
			if w.Metered {
				keys[w] += " metered"
			}
		}
		return Group{Key: keys[w], Harness: s.Log.Harness, Window: w}
	})
}

// groupsOf totals spends by the key of the group that each is given, in order of key.
func groupsOf(spends []Spend, groupOf func(Spend) Group) []Group {
	groups := []Group{}
	places := map[string]int{}
	for _, s := range spends {
		g := groupOf(s)
		g.Key = cmp.Or(g.Key, "(unknown)")
		place, found := places[g.Key]
		if !found {
			place = len(groups)
			places[g.Key] = place
			groups = append(groups, g)
		}
		groups[place].add(s)
	}
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Compare(a.Key, b.Key) })
	return groups
}

func costliestFirst(groups []Group) []Group {
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(b.USD, a.USD) })
	return groups
}

// dayOf names a spend's local day. No zone begins a day within a quarter hour, so one name serves that long.
func dayOf(zone *time.Location) func(Spend) string {
	quarter := int64(-1)
	var name string
	return func(s Spend) string {
		if q := s.At / (15 * time.Minute).Milliseconds(); q != quarter {
			quarter = q
			name = time.UnixMilli(s.At).In(zone).Format(time.DateOnly)
		}
		return name
	}
}

// Series is spend over time, in equal steps.
type Series struct {
	From time.Time
	Step time.Duration
	USD  []float64
}

// To is when the last step ends.
func (s Series) To() time.Time { return s.From.Add(time.Duration(len(s.USD)) * s.Step) }

// roundSteps is the steps below a day, the longest first.
var roundSteps = []time.Duration{
	12 * time.Hour, 6 * time.Hour, 3 * time.Hour, time.Hour, 10 * time.Minute, time.Minute, 10 * time.Second, time.Second,
}

// Series cuts the history into at most about that many steps of a round length. It also spans the given times.
func (h *History) Series(steps int, spanning ...time.Time) Series {
	if n := len(h.Spends); n > 0 {
		spanning = append(spanning, time.UnixMilli(h.Spends[0].At), time.UnixMilli(h.Spends[n-1].At))
	}
	if len(spanning) == 0 {
		spanning = []time.Time{time.Now()}
	}
	from := slices.MinFunc(spanning, time.Time.Compare).Local()
	to := slices.MaxFunc(spanning, time.Time.Compare)
	least := to.Sub(from) / time.Duration(steps)
	s := Series{Step: (least/(24*time.Hour) + 1) * 24 * time.Hour}
	for _, step := range roundSteps {
		if step >= least {
			s.Step = step
		}
	}
	midnight := time.Date(from.Year(), from.Month(), from.Day(), 0, 0, 0, 0, time.Local)
	s.From = midnight.Add(from.Sub(midnight) / s.Step * s.Step)
	s.USD = make([]float64, to.Sub(s.From)/s.Step+1)
	for _, spend := range h.Spends {
		s.USD[time.UnixMilli(spend.At).Sub(s.From)/s.Step] += spend.USD
	}
	return s
}
