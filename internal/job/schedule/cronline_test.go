package schedule

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var daily = Schedule{Cron: "@daily", Zone: machineZone()}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestCronLine(t *testing.T) {
	line, warnings, err := CronLine(daily, "/my work/100%", "/opt/bin:.::/opt/bin/:/bin", []string{"/opt/guard", "it's", `a\\%`, "", "$HOME"}, "sh")
	want := `@daily cd '/my work/100\%' && PATH=/opt/bin:/bin:/usr/bin /opt/guard 'it'\''s' 'a\''\''\%' '' '$HOME'`
	if line != want || warnings != nil || err != nil {
		t.Errorf("got %s, %v, %v\nwant %s", line, warnings, err, want)
	}
}

func TestCronLineForEvery(t *testing.T) {
	for every, want := range map[time.Duration]string{
		time.Minute: "* * * * *", 20 * time.Minute: "*/20 * * * *", time.Hour: "0 * * * *",
		6 * time.Hour: "0 */6 * * *", day: "0 0 * * *", 7 * day: "0 0 * * 0",
	} {
		if line, _, err := CronLine(Schedule{Every: every}, "/", "", []string{"/guard"}, ""); !strings.HasPrefix(line, want+" cd ") {
			t.Errorf("every %s: got %q, %v", every, line, err)
		}
	}
}

func TestCronLineErrors(t *testing.T) {
	for _, c := range []struct {
		schedule        Schedule
		dir, argv, want string
	}{
		{Schedule{}, "/", "/guard", "no schedule"},
		{Schedule{Cron: "* * *"}, "/", "/guard", "5 fields"},
		{Schedule{Every: 30 * time.Second}, "/", "/guard", "cannot run a job every 30s"},
		{Schedule{Every: 7 * time.Minute}, "/", "/guard", "cannot run a job every 7m"},
		{Schedule{Every: 2 * day}, "/", "/guard", "cannot run a job every 48h"},
		{daily, "/a\nb", "/guard", "line break"},
		{daily, "/" + strings.Repeat("%", 500), "/guard", "cron takes 998"},
		{daily, "/", "no-such-guard", "not on the PATH"},
		{daily, "/", "", "no command"},
	} {
		if _, _, err := CronLine(c.schedule, c.dir, "", strings.Fields(c.argv), ""); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCronLineWarnsOfMissingPrograms(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/bin/by-env", "#!/usr/bin/env -S A=b no-such-node --flag\n")
	write(t, dir+"/bin/crlf", "#!/bin/sh\r\n")
	write(t, dir+"/good", "#! /usr/bin/env sh\n")
	for program, want := range map[string]string{
		"./good": "", "good": `the program "good"`, "by-env": `"no-such-node", the interpreter`, "crlf": `"/bin/sh\r", the interpreter`,
	} {
		_, warnings, err := CronLine(daily, dir, dir+"/bin", []string{"/guard"}, program)
		if got := strings.Join(warnings, "\n"); err != nil || !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, %v, want %q", program, got, err, want)
		}
	}
}

func TestLongPathIsCutToWhatIsNeeded(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/a/agent", "#!/usr/bin/env runtime\n")
	write(t, dir+"/b/runtime", "")
	path := dir + "/b:" + dir + "/a"
	want := "PATH=" + path + ":/usr/bin:/bin /guard"
	for i := range 100 {
		path += fmt.Sprintf(":/unused/folder/%d", i)
	}
	line, warnings, err := CronLine(daily, dir, path, []string{"/guard"}, "agent")
	if !strings.HasSuffix(line, want) || len(warnings) != 1 || !strings.Contains(warnings[0], "too long") {
		t.Errorf("got %q, %q, %v", line, warnings, err)
	}
}

func TestZoneWarnings(t *testing.T) {
	for _, c := range []struct {
		schedule      Schedule
		machine, want string
	}{
		{Schedule{Cron: "@daily", Zone: "UTC"}, "Etc/UTC", ""},
		{Schedule{Cron: "@daily", Zone: "Europe/London"}, "UTC", "ignores CRON_TZ"},
		{Schedule{Every: day, Zone: newYork}, "UTC", ""},
		{Schedule{Every: day}, newYork, "a clock change"},
		{Schedule{Every: day, Grace: 2 * time.Hour}, newYork, ""},
	} {
		got := strings.Join(c.schedule.zoneWarnings(c.machine, at(t, "2027-01-01T00:00Z")), "\n")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v in %s: got %q, want %q", c.schedule, c.machine, got, c.want)
		}
	}
}
