package schedule

import (
	"strings"
	"testing"
	"time"
)

func TestServices(t *testing.T) {
	service := Service{Name: "n", Dir: "/work", Argv: []string{"/bin/guard", "$x%"}}
	for _, c := range []struct {
		schedule         Schedule
		systemd, launchd string
	}{
		{Schedule{Cron: "30 3 * * *"}, `"$$x%%"`, "<key>Hour</key><integer>3</integer><key>Minute</key><integer>30</integer></dict>"},
		{Schedule{Cron: "0 0 1 * 7"}, "OnCalendar=*-*-01 00:00:00 UTC\nOnCalendar=Sun *-*-* 00:00:00 UTC", "<key>Weekday</key><integer>0<"},
		{Schedule{Cron: "0 0 */15 * 1"}, "OnCalendar=Mon *-*-01,16,31 00:00:00", "keep one of them"},
		{Schedule{Cron: "1-59 1-23 1-2 * *"}, "*-*-01,02 01,02,", "a simpler schedule"},
		{Schedule{Every: 12 * time.Hour}, "*-*-* 00,12:00:00", "<key>Hour</key><integer>12<"},
		{Schedule{Every: 7 * time.Hour}, "OnUnitActiveSec=25200", "<key>StartInterval</key><integer>25200<"},
		{Schedule{}, "no schedule", "no schedule"},
	} {
		check := func(want string, render func(Schedule, Service) ([]File, []string, error)) {
			files, _, err := render(c.schedule, service)
			var got strings.Builder
			if err != nil {
				got.WriteString(err.Error())
			}
			for _, file := range files {
				got.WriteString(file.Text)
			}
			if !strings.Contains(got.String(), want) {
				t.Errorf("%+v: %q is missing from\n%s", c.schedule, want, &got)
			}
		}
		check(c.systemd, SystemdUnits)
		check(c.launchd, LaunchdAgent)
	}
}
