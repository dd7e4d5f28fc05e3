package kilo

import (
	"agent-guard/internal/guard"
	"agent-guard/internal/harness/opencodebase"
	"agent-guard/internal/harness/tools"
)

// ownTools are those that Kilo adds to opencode's.
var ownTools = tools.Table{
	{Name: "background_process", Shell: "command", Dir: "workdir", Label: "description"},
	{Name: "schedule_wakeup", Schedules: true},
	{Name: "cron_create", Schedules: true},
	{Name: "goal_report", EndsWork: true},
}

func translate(e *guard.Event) {
	opencodebase.Translate(e)
	ownTools.Translate(e)
}
