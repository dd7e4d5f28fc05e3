package journal

import (
	"strconv"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
)

// decode reads a line, and reports whether it is a row of this version. encoding/json would take five times as long.
func decode(line []byte) (r guard.Record, ok bool) {
	s := jsonscan.New(line)
	var rowVersion int64
	var err error
	for key := range s.Fields() {
		switch string(key) {
		case "v":
			rowVersion = s.Count()
		case "time":
			err = r.Time.UnmarshalText(s.Bytes())
		case "harness":
			r.Harness = s.Text()
		case "session":
			r.Session = s.Text()
		case "what":
			r.What = s.Text()
		case "rule":
			r.Rule = s.Text()
		case "detail":
			r.Detail = s.Text()
		case "tool":
			r.Tool = s.Text()
		case "context":
			r.Context = s.Text()
		case "window":
			r.Window = s.Text()
		case "percent":
			r.Percent, err = strconv.ParseFloat(string(s.Raw()), 64)
		case "refusal":
			r.Refusal = int(s.Count())
		case "step":
			r.Step = s.Count()
		case "agent":
			r.Agent = s.Bool()
		case "observed":
			r.Observed = s.Bool()
		}
		if err != nil {
			return r, false
		}
	}
	return r, !s.Fault && s.Ended() && rowVersion == version && r.What != "" && !r.Time.IsZero()
}
