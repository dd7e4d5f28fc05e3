package schedule

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	newYork  = "America/New_York"
	santiago = "America/Santiago"
	lordHowe = "Australia/Lord_Howe"
	minutely = "2006-01-02T15:04Z07:00"
)

func at(t testing.TB, text string) time.Time {
	t.Helper()
	moment, err := time.Parse(minutely, text)
	if err != nil {
		t.Fatal(err)
	}
	return moment
}

func TestNext(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"strictly after", "@hourly", "", "2027-01-01T00:00Z", "2027-01-01T01:00Z 2027-01-01T02:00Z"},
		{"the 31st", "0 0 31 * *", "", "2027-01-31T00:00Z", "2027-03-31T00:00Z 2027-05-31T00:00Z"},
		{"leap day", "0 0 29 feb *", "", "2095-01-01T00:00Z", "2096-02-29T00:00Z 2104-02-29T00:00Z"},
		{"leap day on a Sunday", "0 0 29 2 */7", "", "2088-03-01T00:00Z", "2128-02-29T00:00Z"},
		{"month begins east of UTC", "@monthly", "Asia/Seoul", "2027-01-31T14:00Z", "2027-02-01T00:00+09:00"},
		{"year ends west of UTC", "0 23 31 12 *", "America/Los_Angeles", "2041-01-01T01:00Z", "2040-12-31T23:00-08:00"},
		{"7 is Sunday", "0 0 * * 6-7", "", "2027-01-01T00:00Z", "2027-01-02T00:00Z 2027-01-03T00:00Z 2027-01-09T00:00Z"},
		{"day or weekday", "0 0 1 * SUN", "", "2027-01-25T00:00Z", "2027-01-31T00:00Z 2027-02-01T00:00Z"},
		{"starred day and weekday", "0 0 */2 * 0", "", "2027-01-01T00:00Z", "2027-01-03T00:00Z 2027-01-17T00:00Z"},
		{"ranged day or weekday", "0 0 1-31/2 * 0", "", "2027-01-08T00:00Z", "2027-01-09T00:00Z 2027-01-10T00:00Z"},
		{"step as wide as the field", "*/60 */24 * * *", "", "2027-01-01T00:00Z", "2027-01-02T00:00Z"},
		{"spring gap", "30 2 * * *", newYork, "2027-03-14T00:00Z", "2027-03-14T03:00-04:00 2027-03-15T02:30-04:00"},
		{"spring gap, hourly", "30 * * * *", newYork, "2027-03-14T01:00-05:00", "2027-03-14T01:30-05:00 2027-03-14T03:30-04:00"},
		{"autumn repeat", "30 1 * * *", newYork, "2027-11-07T00:00Z", "2027-11-07T01:30-04:00 2027-11-08T01:30-05:00"},
		{"autumn repeat, starred", "*/30 1 * * *", newYork, "2027-11-07T00:00Z", "2027-11-07T01:00-04:00 2027-11-07T01:30-04:00 2027-11-07T01:00-05:00"},
		{"Berlin's repeat", "30 2 * * *", "Europe/Berlin", "2027-10-30T12:00Z", "2027-10-31T02:30+02:00 2027-11-01T02:30+01:00"},
		{"missing midnight", "@daily", santiago, "2026-09-05T12:00Z", "2026-09-06T01:00-03:00 2026-09-07T00:00-03:00"},
		{"repeat before midnight", "30 23 * * *", santiago, "2026-04-04T12:00Z", "2026-04-04T23:30-03:00 2026-04-05T23:30-04:00"},
		{"gap before midnight", "30 23 * * *", "America/Nuuk", "2027-03-27T12:00Z", "2027-03-28T00:00-01:00 2027-03-28T23:30-01:00"},
		{"gap of half an hour", "15 2 * * *", lordHowe, "2026-10-03T00:00Z", "2026-10-04T02:30+11:00 2026-10-05T02:15+11:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, next := range (Schedule{Cron: c.cron, Zone: c.zone}).Next(at(t, c.after), len(strings.Fields(c.want))) {
				got = append(got, next.Format(minutely))
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %v, want %s", got, c.want)
			}
		})
	}
}

func TestNextWithoutFixedTimes(t *testing.T) {
	now := at(t, "2027-01-01T00:00Z")
	if got := (Schedule{Cron: "@reboot", Every: time.Hour}).Next(now, 2); len(got) != 2 || !got[1].Equal(now.Add(2*time.Hour)) {
		t.Errorf("every hour: got %v", got)
	}
	// The one time that this names is skipped in every year.
	never := Schedule{Cron: "* 2 8-14 3 */7", Zone: newYork}
	for _, s := range []Schedule{{}, {Cron: "0 0 30 2 *"}, never} {
		if got := s.Next(now, 1); got != nil {
			t.Errorf("%+v: got %v", s, got)
		}
	}
}

func TestValidate(t *testing.T) {
	for s, want := range map[Schedule]string{
		{}:                                  "",
		{Every: time.Second}:                "",
		{Cron: "@reboot", Every: day}:       "",
		{Cron: "0 0 30 2 mon"}:              "",
		{Cron: "0 0 3 * * *"}:               "5 fields, not 6",
		{Cron: " "}:                         "5 fields, not 0",
		{Cron: "0 0 30 2 *"}:                "never comes",
		{Cron: "0 0 31 4,6 */2"}:            "never comes",
		{Cron: "TZ=UTC"}:                    "set the job's time zone",
		{Cron: "@every 1h"}:                 `set "every"`,
		{Cron: "@reboot"}:                   `also set "every"`,
		{Cron: "@daily", Every: day}:        "keep one",
		{Cron: "5/10 * * * *"}:              "write 5-59/10",
		{Cron: "0 22-2 * * *"}:              "write 22-23,0-2",
		{Cron: "*/0 * * * *"}:               "whole number from 1",
		{Cron: "60 * * * *"}:                "from 0 to 59",
		{Cron: "1, * * * *"}:                `minute: cron does not take ""`,
		{Cron: "0 0 L * *"}:                 `does not take "L"`,
		{Cron: "0 0 ? * *"}:                 `does not take "?"`,
		{Cron: "0 0 * * 5#2"}:               `does not take "5#2"`,
		{Cron: "@daily", Zone: "Mars/Base"}: "IANA name",
		{Cron: "@daily", Zone: "Local"}:     "IANA name",
		{Every: time.Millisecond}:           "a second or more",
		{Every: day, Grace: -1}:             "negative",
	} {
		if err := s.Validate(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", s, err, want)
		}
	}
}

func TestPerDay(t *testing.T) {
	for s, want := range map[Schedule]int{
		{}:                                    0,
		{Cron: "@yearly"}:                     1,
		{Cron: "*/10 9-17 * * 1-5"}:           54,
		{Cron: "@hourly", Zone: newYork}:      25,
		{Cron: "0 0-23 * * *", Zone: newYork}: 24,
		{Cron: "* * * * *", Zone: lordHowe}:   1470,
		{Every: 7 * time.Hour}:                4,
		{Every: time.Second}:                  86400,
		{Every: 7 * day}:                      1,
	} {
		if got := s.PerDay(at(t, "2027-01-01T00:00Z")); got != want {
			t.Errorf("%+v: got %d, want %d", s, got, want)
		}
	}
}

func TestLocalZone(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "zoneinfo.default", "Asia", "Seoul"), filepath.Join(dir, "localtime")
	write(t, file, "")
	if err := os.Symlink(file, link); err != nil {
		t.Fatal(err)
	}
	for tz, want := range map[string]string{
		santiago: santiago, ":" + santiago: santiago, "/usr/share/zoneinfo/posix/" + newYork: newYork,
		":" + link: "Asia/Seoul", "": "UTC", "Local": "UTC", "XYZ-3": "UTC",
	} {
		t.Setenv("TZ", tz)
		if got := LocalZone(); got != want {
			t.Errorf("TZ=%s: got %s, want %s", tz, got, want)
		}
	}
}
