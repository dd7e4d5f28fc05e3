package guard

import (
	"fmt"
	"hash/fnv"
	"strings"
)

// tellOfSettings names the first mistake in the settings. It does so once, and again when the mistakes change.
func (d *decision) tellOfSettings() {
	problems := d.policy.Problems
	if len(problems) == 0 {
		d.session.ToldOfSettings = 0
		return
	}
	// Not every harness shows what an agent's hook says.
	if d.inAgent() || !d.showsNotices() {
		return
	}
	checksum := fnv.New32a()
	checksum.Write([]byte(strings.Join(problems, "\n")))
	if checksum.Sum32() == d.session.ToldOfSettings {
		return
	}
	d.session.ToldOfSettings = checksum.Sum32()
	notice := "a mistake in the settings: " + problems[0] + "."
	if more := len(problems) - 1; more > 0 {
		notice += fmt.Sprintf(" `agent-guard config` lists %d more.", more)
	}
	d.notify(notice)
}
