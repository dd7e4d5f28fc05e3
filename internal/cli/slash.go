package cli

import (
	"fmt"
	"strings"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/transport/bridge"
)

// slash answers the commands of /agent-guard that are no orders. A model may come to read the text, so how to
// lift a limit goes in the notices.
func slash(e *engine.Engine, given bridge.Command) (text string, notices []string, err error) {
	command, argument := cutName(given.Text)
	command = strings.ToLower(command)
	session := given.Session
	p := &page{}
	switch command {
	case "status", "", "top":
		report, err := slashStatus(e, given)
		if err != nil {
			return "", nil, err
		}
		report.write(p)
		if command == "top" {
			notices = []string{"No pane can be opened here. `agent-guard status --watch` is the same in any terminal."}
		}
	case "report":
		report, err := newJournalReport(e, reportOptions{
			days: argument, events: eventsListed, named: given.Private, session: session,
		})
		if err != nil {
			return "", nil, err
		}
		report.write(p)
	case "explain":
		if argument == "" {
			listRules(p)
			break
		}
		report, err := newExplanation(e.Config, argument)
		if err != nil {
			return "", nil, err
		}
		report.write(p)
		notices = []string{guard.RuleNamed(report.Rule).HowToLift(true)}
	case "config":
		if notices, err = slashConfig(p, e, given, argument); err != nil {
			return "", nil, err
		}
	case "install":
		if err := slashInstall(p, given, argument); err != nil {
			return "", nil, err
		}
	case "help":
		p.heading("Commands")
		p.table("  ", [][]string{
			{"/agent-guard [status]", "plan windows, live loops, limits and holds"},
			{"/agent-guard top", "every session's loops, live (in Claude Code)"},
			{"/agent-guard report [DAYS]", "what the guard did"},
			{"/agent-guard explain [RULE]", "what a rule does"},
			{"/agent-guard config [NAME]", "the settings and their meanings"},
			{"/agent-guard stop", "stop every loop of this session"},
			{"/agent-guard priority low", "use only the plan's spare room"},
		})
		notices = []string{
			"`/agent-guard allow [agents|context] [TIME]` lifts limits in this session; " +
				"`/agent-guard pause [TIME]` turns the guard off, and does not pause the work.",
			"`/agent-guard resume` puts them back, and clears fuses, stops and declined questions.",
			"`/agent-guard config set NAME VALUE` saves a setting for all sessions; `config unset NAME` takes it back.",
			"`/agent-guard priority high` puts this session's agents first in the queue; `normal` ends either priority.",
		}
		if _, inPlugin := pluginBinary(); inPlugin {
			notices = append(notices, "`/agent-guard install` puts `agent-guard` on your PATH, for jobs and other harnesses.")
		}
	case "doctor", "uninstall", "usage", "replay", "drill", "job", "run":
		return "", nil, fmt.Errorf("that is a command for your shell: `%s %s`", shellCommand(), command)
	default:
		return "", nil, fmt.Errorf("%.40q is not a command; try /agent-guard help", command)
	}
	return strings.TrimSpace(p.String()), notices, nil
}
