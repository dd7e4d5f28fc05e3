package schedule

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	_ "time/tzdata" // Containers and Windows have no zone files.
)

const localtime = "/etc/localtime"

// LocalZone returns this process's zone as an IANA name, or "UTC" if it has none.
func LocalZone() string {
	if tz, isSet := os.LookupEnv("TZ"); isSet {
		return cmp.Or(zoneName(strings.TrimPrefix(tz, ":")), "UTC")
	}
	return machineZone()
}

// machineZone is the zone of this machine's daemons, which do not see the user's $TZ.
func machineZone() string {
	if name := zoneName(localtime); name != "" {
		return name
	}
	text, _ := os.ReadFile("/etc/timezone")
	return cmp.Or(zoneName(strings.TrimSpace(string(text))), "UTC")
}

// zoneName takes a name, or a path that leads into a zoneinfo folder. It returns "" for an unknown zone.
func zoneName(name string) string {
	if filepath.IsAbs(name) && !strings.Contains(name, "/zoneinfo") {
		name, _ = filepath.EvalSymlinks(name)
	}
	// On macOS the folder can be zoneinfo.default.
	if _, rest, found := strings.Cut(name, "/zoneinfo"); found {
		_, name, _ = strings.Cut(rest, "/")
	}
	name = strings.TrimPrefix(name, "posix/")
	if _, err := loadZone(name); err != nil {
		return ""
	}
	return name
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	// "Local" would mean another zone to each reader of the ledger.
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("the time zone %q is unknown: give an IANA name such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// sameClock reports whether two zones show the same time throughout the coming year.
func sameClock(a, b *time.Location, now time.Time) bool {
	for t := range yearFrom(now) {
		if offset(t, a) != offset(t, b) {
			return false
		}
	}
	return true
}
