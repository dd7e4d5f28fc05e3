package config

// The usual upper bounds.
const (
	manyThings  = 1e6
	manyTokens  = 1e13
	manyDollars = 1e9
	aDay        = 86_400
	// aboveFull lets a threshold be set where no window reaches it.
	aboveFull = 1000
)

// Settings is every setting, in the order of the reference. To add one, add a row and the field that it points to.
// Rows hold only constants and plain functions, so that the compiler builds the table and start-up pays nothing.
var Settings = []Setting{
	// The guard as a whole.
	{
		Name: "MODE", Default: "on",
		Meaning: "`off` (or `0`, `false`, `no`) turns the guard off. `observe` records what the guard would do, and " +
			"enforces nothing. The variable for this setting is plain `AGENT_GUARD`.",
		field: func(c *Config) any { return &c.Mode },
	},
	{
		Name: "JOURNAL", Default: "on",
		Meaning: "Whether the guard records what it does, for `report`.",
		field:   func(c *Config) any { return &c.Journal },
	},
	{
		Name: "JOURNAL_DAYS", Default: "90", least: 1, most: 36_500,
		Meaning: "Days of journal to keep.",
		field:   func(c *Config) any { return &c.JournalDays },
	},
	{
		Name: "WINDOW_SECONDS", Default: "600", least: 1, most: aDay,
		Meaning: "The rolling period over which agent starts, tokens, calls and the rise of a plan window are " +
			"counted.",
		field: func(c *Config) any { return &c.Window },
	},
	{
		Name: "PEER_TTL_SECONDS", Default: "900", least: 1, most: 7 * aDay,
		Meaning: "How long a silent agent or session still counts as alive.",
		field:   func(c *Config) any { return &c.PeerTTL },
	},
	{
		Name: "QUEUE_SECONDS", Default: "1800", least: 0, most: 7200,
		Meaning: "How long an agent may wait for a slot, or a slowed call for its turn. 0 refuses instead of " +
			"waiting.",
		field: func(c *Config) any { return &c.Queue },
	},
	{
		Name: "ASK_SECONDS", Default: "300", least: 0.1, most: 7200,
		Meaning: "How long a question may go unanswered before agents that only lack a slot join the queue. Other " +
			"work stays parked until you answer.",
		field: func(c *Config) any { return &c.Ask },
	},
	{
		Name: "ASK_ABOVE_USD", Default: "15", least: 0, most: manyDollars, repository: lower,
		Meaning: "While you are there, a task that is expected to cost fewer dollars than this passes the limits on " +
			"counts without a question. 0 always asks.",
		field: func(c *Config) any { return &c.AskAboveUSD },
	},
	{
		Name: "ASK_ABOVE_PERCENT", Default: "15", least: 0, most: aboveFull, repository: lower,
		Meaning: "On a plan, a task passes in the same way if it should take fewer points of the shortest window " +
			"than this.",
		field: func(c *Config) any { return &c.AskAbovePercent },
	},
	{
		Name: "PARK_SECONDS", Default: "18000", least: 0, most: 7 * aDay, zeroIsOff: true,
		Meaning: "The longest that attended work may park to wait for a plan window's reset. If this is off, no " +
			"work parks for a reset.",
		field: func(c *Config) any { return &c.Park },
	},
	{
		Name: "PRIORITY", Default: "normal", repository: lower,
		Meaning: "The [priority](priority.md) of sessions: `high` goes first, and `low` uses only a plan's spare room.",
		field:   func(c *Config) any { return &c.Priority },
	},
	{
		Name: "LOW_WEEKLY_PERCENT", Default: "90", least: 1, most: 100, repository: lower,
		Meaning: "Work of low priority keeps to an even pace, which fills this much of the weekly window by its " +
			"reset.",
		field: func(c *Config) any { return &c.LowWeeklyPercent },
	},
	{
		Name: "NOTIFY",
		Meaning: "A command that gets each [notification](notifications.md) on standard input. " +
			"Only your own file can name it.",
		field: func(c *Config) any { return &c.Notify },
	},
	{
		Name:    "EXEMPT_MODELS",
		Meaning: "Parts of model names, separated by commas. Agents on these skip `concurrency` and `starts`.",
		field:   func(c *Config) any { return &c.ExemptModels },
	},
	{
		Name:    "STORE",
		Meaning: "The Valkey or Redis server through which [machines share their limits](machines.md).",
		field:   func(c *Config) any { return &c.Store },
	},
	{
		Name: "STORE_NAME", Default: "default",
		Meaning: "Machines that use the same name on that server share their limits.",
		field:   func(c *Config) any { return &c.StoreName },
	},
	{
		Name:    "MACHINE_NAME",
		Meaning: "How other machines' `status` names this one. The default is its host name.",
		field:   func(c *Config) any { return &c.MachineName },
	},

	// The limits on plans, agents, contexts and calls.
	{
		Name: "LIMIT_ASK_PERCENT", Default: "80", least: 0, most: aboveFull, repository: lowerOrOn,
		Meaning: "From this level of a plan window, you are asked before new agents start.",
		field:   func(c *Config) any { return &c.LimitAskPercent },
	},
	{
		Name: "LIMIT_DENY_PERCENT", Default: "95", least: 0, most: aboveFull, repository: lowerOrOn,
		Meaning: "From this level of a plan window, work parks until the reset. If it cannot park, new agents are " +
			"refused and running work winds down.",
		field: func(c *Config) any { return &c.LimitDenyPercent },
	},
	{
		Name: "BURN_PERCENT", Default: "20", least: 0, most: aboveFull, repository: lowerOrOn,
		Meaning: "Points that the 5-hour window may rise within `WINDOW_SECONDS`.",
		field:   func(c *Config) any { return &c.BurnPercent },
	},
	{
		Name: "WEEKLY_BURN_PERCENT", Default: "5", least: 0, most: aboveFull, repository: lowerOrOn,
		Meaning: "Points that the weekly window may rise within `WINDOW_SECONDS`, on a plan with no 5-hour window.",
		field:   func(c *Config) any { return &c.WeeklyBurnPercent },
	},
	{
		Name: "AGENT_MAX", Default: "4", least: 0, most: manyThings, repository: lower,
		Meaning: "Agents that may run at once. 0 allows none.",
		field:   func(c *Config) any { return &c.AgentMax },
	},
	{
		Name: "ROLLING_MAX", Default: "12", least: 1, most: manyThings, repository: lower,
		Meaning: "Agents that may start within `WINDOW_SECONDS`.",
		field:   func(c *Config) any { return &c.RollingMax },
	},
	{
		Name: "AGENT_TOKENS_MAX", Default: "10000000", least: 0, most: manyTokens, repository: lowerOrOn,
		Meaning: "Tokens that agents may process within `WINDOW_SECONDS`.",
		field:   func(c *Config) any { return &c.AgentTokensMax },
	},
	{
		Name: "DEPTH_MAX", Default: "1", least: 0, most: 100, repository: lower,
		Meaning: "How deep agents may nest. 0 allows none.",
		field:   func(c *Config) any { return &c.DepthMax },
	},
	{
		Name: "SESSION_AGENTS_MAX", Default: "0", least: 0, most: manyThings, repository: lowerOrOn,
		Meaning: "Agents that one session may start.",
		field:   func(c *Config) any { return &c.SessionAgentsMax },
	},
	{
		Name: "SESSION_TOKENS_MAX", Default: "0", least: 0, most: manyTokens, repository: lowerOrOn,
		Meaning: "Tokens that one session's agents may process.",
		field:   func(c *Config) any { return &c.SessionTokensMax },
	},
	{
		Name: "FUSE_MAX", Default: "5", least: 0, most: manyThings, repository: lowerOrOn,
		Meaning: "After this many responses with refused agents, a session can start no agents for a while.",
		field:   func(c *Config) any { return &c.FuseMax },
	},
	{
		Name: "FUSE_SECONDS", Default: "600", least: 1, most: aDay, repository: higher,
		Meaning: "The period over which those responses are counted, and the length of the block.",
		field:   func(c *Config) any { return &c.Fuse },
	},
	{
		Name: "CONTEXT_WARN", Default: "300000", least: 0, most: manyTokens, repository: lowerOrOn,
		Meaning: "The size of context, in tokens, at which the model gets a note.",
		field:   func(c *Config) any { return &c.ContextWarn },
	},
	{
		Name: "CONTEXT_HARD", Default: "500000", least: 0, most: manyTokens, repository: lowerOrOn,
		Meaning: "The size of context, in tokens, at which a prompt is held.",
		field:   func(c *Config) any { return &c.ContextHard },
	},
	{
		Name: "TOOL_CONTEXT", Default: "400000", least: 0, most: manyTokens, repository: lowerOrOn,
		Meaning: "The size of context, in tokens, from which a loop's calls count as heavy.",
		field:   func(c *Config) any { return &c.ToolContext },
	},
	{
		Name: "TOOL_MAX", Default: "20", least: 0, most: manyThings, repository: lowerOrOn,
		Meaning: "Heavy calls that a loop may make within `WINDOW_SECONDS`.",
		field:   func(c *Config) any { return &c.ToolMax },
	},
	{
		Name: "DORMANT_CONTEXT", Default: "150000", least: 0, most: manyTokens, repository: lowerOrOn,
		Meaning: "The size of context, in tokens, from which an expired cache holds up a prompt. Your own prompts " +
			"go by this only if you set it, or if the model has no price.",
		field: func(c *Config) any { return &c.DormantContext },
	},
	{
		Name: "DORMANT_USD", Default: "2", least: 0, most: manyDollars, repository: lowerOrOn,
		Meaning: "You are asked before a prompt that would rewrite an expired cache for this many dollars or more.",
		field:   func(c *Config) any { return &c.DormantUSD },
	},
	{
		Name: "DORMANT_SECONDS", Default: "3600", least: 0, most: 30 * aDay, repository: lowerOrOn,
		Meaning: "The cache's lifetime. Unless you set this, the guard uses the real lifetime where the harness " +
			"reports it.",
		field: func(c *Config) any { return &c.Dormant },
	},
	{
		Name: "DORMANT_MAX", Default: "1", least: 0, most: manyThings, repository: lower,
		Meaning: "Unattended prompts that may rewrite a large expired cache within `WINDOW_SECONDS`. 0 allows none.",
		field:   func(c *Config) any { return &c.DormantMax },
	},
	{
		Name: "TOOL_FAILURE_MAX", Default: "3", least: 0, most: manyThings, repository: lowerOrOn,
		Meaning: "Identical failures after which a call is refused.",
		field:   func(c *Config) any { return &c.ToolFailureMax },
	},

	// The limits on loops and spend.
	{
		Name: "REFUSALS_MAX", Default: "5", least: 0, most: manyThings, repository: lowerOrOn,
		Meaning: "A loop is stopped after this many responses in a row in which every call was refused.",
		field:   func(c *Config) any { return &c.RefusalsMax },
	},
	{
		Name: "STALL_MAX", Default: "24", least: 0, most: manyThings, repository: lowerOrOn,
		Meaning: "Responses in a row without progress that stop a loop.",
		field:   func(c *Config) any { return &c.StallMax },
	},
	{
		Name: "PACE_SECONDS", Default: "15", least: 0, most: 450, repository: higher,
		Meaning: "The first gap between the repeats of a stalled loop.",
		field:   func(c *Config) any { return &c.Pace },
	},
	{
		Name: "BUDGET_USD", Default: "30", least: 0, most: manyDollars, repository: lowerOrOn,
		Meaning: "Dollars of metered work that a session may spend since you last spoke.",
		field:   func(c *Config) any { return &c.BudgetUSD },
	},
	{
		Name: "BUDGET_PERCENT", Default: "15", least: 0, most: aboveFull, repository: lowerOrOn,
		Meaning: "On a plan, points of the weekly window that a session may use since you last spoke.",
		field:   func(c *Config) any { return &c.BudgetPercent },
	},
	{
		Name: "BUDGET_TOKENS", Default: "100000000", least: 0, most: manyTokens, repository: lowerOrOn,
		Meaning: "The budget in tokens, for a model without a price or a plan without a weekly window.",
		field:   func(c *Config) any { return &c.BudgetTokens },
	},
	{
		Name: "DAILY_USD", Default: "100", least: 0, most: manyDollars, repository: lowerOrOn,
		Meaning: "Dollars of metered work that unattended sessions may spend in 24 hours. If you have a plan, the " +
			"default is 5.",
		field: func(c *Config) any { return &c.DailyUSD }, otherDefault: "$5 if you have a plan",
	},
	{
		Name: "DAILY_PERCENT", Default: "25", least: 0, most: aboveFull, repository: lowerOrOn,
		Meaning: "On a plan, points of the weekly window that unattended sessions may use in 24 hours.",
		field:   func(c *Config) any { return &c.DailyPercent },
	},
	{
		Name: "REWRITES_MAX", Default: "3", least: 0, most: manyThings, repository: lowerOrOn,
		Meaning: "Times that one loop may rewrite its cache in 30 minutes.",
		field:   func(c *Config) any { return &c.RewritesMax },
	},
	{
		Name: "COMPACTIONS_MAX", Default: "5", least: 0, most: manyThings, repository: lowerOrOn,
		Meaning: "Automatic compactions of one loop in 30 minutes.",
		field:   func(c *Config) any { return &c.CompactionsMax },
	},
	{
		Name: "PROCESS_DEPTH_MAX", Default: "2", least: 0, most: 100, repository: lowerOrOn,
		Meaning: "How deep harness processes may nest.",
		field:   func(c *Config) any { return &c.ProcessDepthMax },
	},
}
