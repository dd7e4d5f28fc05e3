// Package config resolves the settings. One table drives the files, the environment, validation and the reference.
package config

import (
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/words"
)

// Setting is one row of the table.
type Setting struct {
	// Name is the variable without its prefix. In lower case it is the key in a file.
	Name    string
	Default string
	Meaning string

	// field returns a pointer to what the setting sets. Its type says how a value is read.
	field       func(*Config) any
	least, most float64
	tightens    direction
}

// direction is the way in which a repository may move a setting.
type direction int

const (
	never direction = iota
	lower
	// lowerOrOn is lower, for the settings that 0 turns off.
	lowerOrOn
	higher
)

const (
	manyThings = 1e6
	manyTokens = 1e13
	aDay       = 86_400
	// aboveFull lets a threshold be set where no window reaches it.
	aboveFull = 1000
)

// Settings is every setting, in the order of the reference.
var Settings = []Setting{
	{"MODE", "on", "`off` (or `0`, `false`, `no`) turns the guard off. `observe` journals verdicts and enforces none. Its variable is plain `AGENT_GUARD`.", func(c *Config) any { return &c.Mode }, 0, 0, never},
	{"JOURNAL", "on", "`0` stops the journal.", func(c *Config) any { return &c.Journal }, 0, 0, never},
	{"JOURNAL_DAYS", "90", "Days of journal to keep.", func(c *Config) any { return &c.JournalDays }, 1, 36_500, never},
	{"WINDOW_SECONDS", "600", "The window over which starts, tokens, calls and burn are counted.", func(c *Config) any { return &c.Window }, 1, aDay, never},
	{"PEER_TTL_SECONDS", "900", "How long a silent agent or session still counts.", func(c *Config) any { return &c.PeerTTL }, 1, 7 * aDay, never},
	{"QUEUE_SECONDS", "1800", "How long an agent or a heavy call may wait. 0 refuses instead of waiting.", func(c *Config) any { return &c.Queue }, 0, 7200, never},
	{"ASK_SECONDS", "300", "How long a question waits before the unattended verdict applies.", func(c *Config) any { return &c.Ask }, 0.1, 7200, never},
	{"EXEMPT_MODELS", "", "Parts of model names, separated by commas. Agents on these skip `concurrency` and `starts`.", func(c *Config) any { return &c.ExemptModels }, 0, 0, never},
	{"STORE", "", "The Valkey or Redis server through which [machines share their limits](machines.md).", func(c *Config) any { return &c.Store }, 0, 0, never},
	{"STORE_NAME", "default", "The name of the pool on that server.", func(c *Config) any { return &c.StoreName }, 0, 0, never},
	{"MACHINE_NAME", "", "How other machines' `status` names this one. The default is its host name.", func(c *Config) any { return &c.MachineName }, 0, 0, never},

	{"LIMIT_ASK_PERCENT", "80", "How full a plan window is when a new agent asks.", func(c *Config) any { return &c.LimitAskPercent }, 0, aboveFull, lowerOrOn},
	{"LIMIT_DENY_PERCENT", "95", "How full a plan window is when new agents are refused and running work winds down.", func(c *Config) any { return &c.LimitDenyPercent }, 0, aboveFull, lowerOrOn},
	{"BURN_PERCENT", "20", "Points that the 5-hour window may rise in the window.", func(c *Config) any { return &c.BurnPercent }, 0, aboveFull, lowerOrOn},
	{"WEEKLY_BURN_PERCENT", "5", "The same for the weekly window, on plans without a 5-hour one.", func(c *Config) any { return &c.WeeklyBurnPercent }, 0, aboveFull, lowerOrOn},
	{"AGENT_MAX", "4", "Agents that may run at once. 0 allows none.", func(c *Config) any { return &c.AgentMax }, 0, manyThings, lower},
	{"ROLLING_MAX", "12", "Agents that may start in the window.", func(c *Config) any { return &c.RollingMax }, 1, manyThings, lower},
	{"AGENT_TOKENS_MAX", "10000000", "Tokens that agents may process in the window.", func(c *Config) any { return &c.AgentTokensMax }, 0, manyTokens, lowerOrOn},
	{"DEPTH_MAX", "1", "How deep agents may nest. 0 allows none.", func(c *Config) any { return &c.DepthMax }, 0, 100, lower},
	{"SESSION_AGENTS_MAX", "0", "Agents that one session may start.", func(c *Config) any { return &c.SessionAgentsMax }, 0, manyThings, lowerOrOn},
	{"SESSION_TOKENS_MAX", "0", "Tokens that one session's agents may process.", func(c *Config) any { return &c.SessionTokensMax }, 0, manyTokens, lowerOrOn},
	{"FUSE_MAX", "5", "Refused agents that blow a session's fuse.", func(c *Config) any { return &c.FuseMax }, 0, manyThings, lowerOrOn},
	{"FUSE_SECONDS", "600", "The time over which they are counted, and for which the fuse holds.", func(c *Config) any { return &c.Fuse }, 1, aDay, higher},
	{"CONTEXT_WARN", "300000", "The context at which the model gets a note.", func(c *Config) any { return &c.ContextWarn }, 0, manyTokens, lowerOrOn},
	{"CONTEXT_HARD", "500000", "The context at which a prompt is held.", func(c *Config) any { return &c.ContextHard }, 0, manyTokens, lowerOrOn},
	{"TOOL_CONTEXT", "400000", "The context from which a loop's calls are heavy.", func(c *Config) any { return &c.ToolContext }, 0, manyTokens, lowerOrOn},
	{"TOOL_MAX", "20", "Heavy calls that a loop may make in the window.", func(c *Config) any { return &c.ToolMax }, 0, manyThings, lowerOrOn},
	{"DORMANT_CONTEXT", "150000", "The context from which an expired cache matters.", func(c *Config) any { return &c.DormantContext }, 0, manyTokens, lowerOrOn},
	{"DORMANT_SECONDS", "3600", "The cache's lifetime. Unless you set it, the real lifetime is used where the harness tells it.", func(c *Config) any { return &c.Dormant }, 0, 30 * aDay, lowerOrOn},
	{"DORMANT_MAX", "1", "Unattended prompts to dormant conversations in the window. 0 allows none.", func(c *Config) any { return &c.DormantMax }, 0, manyThings, lower},
	{"TOOL_FAILURE_MAX", "3", "Identical failures after which a call is refused.", func(c *Config) any { return &c.ToolFailureMax }, 0, manyThings, lowerOrOn},

	{"REFUSALS_MAX", "5", "Wholly refused responses in a row that stop a loop.", func(c *Config) any { return &c.RefusalsMax }, 0, manyThings, lowerOrOn},
	{"STALL_MAX", "24", "Responses in a row without progress that stop a loop.", func(c *Config) any { return &c.StallMax }, 0, manyThings, lowerOrOn},
	{"PACE_SECONDS", "15", "The first gap between the repeats of a stalled loop.", func(c *Config) any { return &c.Pace }, 0, 450, higher},
	{"BUDGET_USD", "30", "Dollars of metered work since a person last spoke.", func(c *Config) any { return &c.BudgetUSD }, 0, 1e9, lowerOrOn},
	{"BUDGET_PERCENT", "15", "The same on a plan, in points of the weekly window.", func(c *Config) any { return &c.BudgetPercent }, 0, aboveFull, lowerOrOn},
	{"BUDGET_TOKENS", "100000000", "The same in tokens, for a model without a price or a plan without a weekly window.", func(c *Config) any { return &c.BudgetTokens }, 0, manyTokens, lowerOrOn},
	{"DAILY_USD", "100", "Dollars of unattended metered work in 24 hours. Unless you set it, 5 for someone who has a plan.", func(c *Config) any { return &c.DailyUSD }, 0, 1e9, lowerOrOn},
	{"REWRITES_MAX", "3", "Cache rewrites of one loop in 30 minutes.", func(c *Config) any { return &c.RewritesMax }, 0, manyThings, lowerOrOn},
	{"COMPACTIONS_MAX", "5", "Automatic compactions of one loop in 30 minutes.", func(c *Config) any { return &c.CompactionsMax }, 0, manyThings, lowerOrOn},
	{"PROCESS_DEPTH_MAX", "2", "How deep harness processes may nest.", func(c *Config) any { return &c.ProcessDepthMax }, 0, 100, lowerOrOn},
}

// Prefix begins the name of every variable.
const Prefix = "AGENT_GUARD"

// ParentVariable carries the mark of a guarded process to its children.
const ParentVariable = Prefix + "_PARENT"

// RunVariable names the file that holds the frozen policy of a job's run.
const RunVariable = Prefix + "_RUN"

// Variable is the setting's name in the environment.
func (s *Setting) Variable() string {
	if s.Name == "MODE" {
		return Prefix
	}
	return Prefix + "_" + s.Name
}

// Accepts describes the values that the setting takes.
func (s *Setting) Accepts() string {
	span := words.Number(s.least) + " to " + words.Number(s.most)
	switch s.field(&Config{}).(type) {
	case *guard.Mode:
		return "on, off or observe"
	case *bool:
		return "on or off"
	case *[]string:
		return "a list of names"
	case *Address:
		return "a redis:// or rediss:// address"
	case *string:
		return "a name"
	case *int64:
		return "a whole number from " + span
	case *time.Duration:
		return "seconds from " + span
	}
	return "a number from " + span
}

// ZeroIsOff reports whether 0 turns the setting's rule off.
func (s *Setting) ZeroIsOff() bool { return s.tightens == lowerOrOn }

// RepositoryMay says how a repository's file may change the setting.
func (s *Setting) RepositoryMay() string {
	return [...]string{never: "no", lower: "lower", lowerOrOn: "lower", higher: "raise"}[s.tightens]
}
