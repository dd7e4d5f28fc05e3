// Package guard holds every rule and every message. It is pure: it does no I/O, reads no clock and knows no harness.
//
// Decide is the way in. It brings the session up to date, reaps the leases that have ended, and hands the event to
// the function for its kind. A gate (gate_*.go) checks the rules that declare it (rule_*.go), and gate.go turns their
// reasons into a verdict. Other events are reports, which update the counts that rules read.
//
// docs/architecture.md defines the words that this package uses, and gives the life of a ticket, a slot and a stop.
package guard
