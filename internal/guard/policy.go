package guard

import (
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
	Mode    Mode
	Window  time.Duration
	PeerTTL time.Duration
	Queue   time.Duration
	Ask     time.Duration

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
	// DormantChosen means that the user set Dormant, which then outranks the cache's real lifetime.
	DormantChosen  bool
	ToolFailureMax int64

	RefusalsMax   int64
	StallMax      int64
	Pace          time.Duration
	BudgetUSD     float64
	BudgetPercent float64
	BudgetTokens  int64
	DailyUSD      float64
	// DailyChosen means that the user set DailyUSD, which then holds for a plan user too.
	DailyChosen     bool
	RewritesMax     int64
	CompactionsMax  int64
	ProcessDepthMax int64

	// WriteScope is set during a job's run.
	WriteScope *scope.WriteScope
}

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
