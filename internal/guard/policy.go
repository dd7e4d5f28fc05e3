package guard

import (
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard/scope"
)

// Mode says whether verdicts are enforced.
type Mode string

// The modes.
const (
	On      Mode = "on"
	Off     Mode = "off"
	Observe Mode = "observe"
)

// Policy is the limits in force. The config package documents each field and gives its default.
type Policy struct {
	// Problems says what in the settings was ignored, and why.
	Problems []string

	Mode    Mode
	Window  time.Duration
	PeerTTL time.Duration
	Queue   time.Duration
	Ask     time.Duration
	Park    time.Duration

	Priority         Priority
	LowWeeklyPercent float64

	AskAboveUSD     float64
	AskAbovePercent float64

	LimitAskPercent   float64
	LimitDenyPercent  float64
	BurnPercent       float64
	WeeklyBurnPercent float64

	AgentMax         int64
	RollingMax       int64
	AgentTokensMax   int64
	DepthMax         int64
	SessionAgentsMax int64
	SessionTokensMax int64
	FuseMax          int64
	Fuse             time.Duration
	ExemptModels     []string

	ContextWarn    int64
	ContextHard    int64
	ToolContext    int64
	ToolMax        int64
	DormantContext int64
	DormantMax     int64
	Dormant        time.Duration
	DormantUSD     float64
	ToolFailureMax int64

	RefusalsMax     int64
	StallMax        int64
	Pace            time.Duration
	BudgetUSD       float64
	BudgetPercent   float64
	BudgetTokens    int64
	DailyUSD        float64
	DailyPercent    float64
	RewritesMax     int64
	CompactionsMax  int64
	ProcessDepthMax int64

	// Chosen says who set each setting that is not left to its default, by the setting's name. A default may adapt
	// to the work, the plan or the harness, but a limit that someone has set is exact.
	Chosen map[string]Chooser
	// Outranked is the settings that a variable or a repository gives, so that the user's file has no say.
	Outranked map[string]bool
	Tariff    Tariff

	// WriteScope is set during a job's run, and Deadline if that run has a time-out.
	WriteScope *scope.WriteScope
	Deadline   time.Time
}

// Chooser is who has set a setting.
type Chooser int

// The choosers. A repository's choice must never loosen anything, not even a default that adapts.
const (
	Nobody Chooser = iota
	Repository
	User
)

func (p *Policy) isSet(setting string) bool       { return p.Chosen[setting] != Nobody }
func (p *Policy) isSetByUser(setting string) bool { return p.Chosen[setting] == User }

func (p *Policy) atDefault(settings ...string) bool { return !slices.ContainsFunc(settings, p.isSet) }

func (p *Policy) exempts(model string) bool {
	model = strings.ToLower(model)
	for _, part := range p.ExemptModels {
		if strings.Contains(model, part) {
			return true
		}
	}
	return false
}

// reached reports whether use has reached a limit. A limit of 0 is off.
func reached[N int64 | float64](use, limit N) bool { return limit > 0 && use >= limit }
