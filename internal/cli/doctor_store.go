package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/engine"
	"agent-guard/internal/engine/store"
	"agent-guard/internal/harness"
)

// examineStore has an exchange with the shared store, and judges how long that took.
func (r *doctorReport) examineStore(e *engine.Engine) {
	if err := e.Sync(engine.BackgroundTimeout); err != nil {
		if !hasProblem(r.Problems, err) {
			problem := "the shared store cannot be used, so this machine decides alone: " + err.Error()
			r.Problems = append(r.Problems, harness.Finding{Problem: problem, Fix: storeFix(err)})
		}
		return
	}
	latency := e.Latency()
	r.StoreRoundTripMS = float64(latency.RoundTrip) / float64(time.Millisecond)
	const tooSlow = "the shared store is too slow for the shared limits to hold: %s takes %s, and may take %s"
	add := func(what string, took, limit time.Duration, fix string) {
		problem := fmt.Sprintf(tooSlow, what, took.Round(time.Millisecond), limit)
		r.Problems = append(r.Problems, harness.Finding{Problem: problem, Fix: fix})
	}
	switch {
	case latency.RoundTrip > store.Slowest.RoundTrip:
		add("a round trip", latency.RoundTrip, store.Slowest.RoundTrip, "use a server that is nearer to this machine")
	case latency.Connect > store.Slowest.Connect:
		add("a connection", latency.Connect, store.Slowest.Connect, "check how fast this machine looks its name up")
	}
}

func storeFix(err error) string {
	says := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(err.Error(), part) })
	}
	switch {
	case errors.Is(err, store.ErrContended):
		return "try again; if it lasts, use a nearer server, or split the pool with AGENT_GUARD_STORE_NAME"
	case engine.IsFrozen(err):
		return stateFix(err)
	case errors.Is(err, store.ErrAddress):
		return "mend AGENT_GUARD_STORE; write characters such as @, / and # in a password as %40, %2F and %23"
	case errors.Is(err, store.ErrClientCertificate):
		return "the guard has none to show: set `tls-auth-clients optional` on the server, and use a password"
	case says("NOPERM"):
		return "give the server's user these rights: " +
			"~agent-guard:* +@connection +@transaction +hgetall +hset +hdel +pexpire +time"
	case says("MOVED", "CLUSTERDOWN", "cluster mode"):
		return "the server is part of a cluster, which the guard cannot use: name one that is not in cluster mode"
	case says("unknown command"):
		return "name a Valkey or Redis server that has this command, and not a Sentinel or a proxy"
	case says("WRONGPASS", "AUTH"):
		return "check the user and the password in AGENT_GUARD_STORE"
	case says("WRONGTYPE"):
		return "something else uses the key agent-guard:NAME:pool; delete it, or set another AGENT_GUARD_STORE_NAME"
	case says("DB index"):
		return "name a database that the server has, at the end of AGENT_GUARD_STORE"
	case says("OOM", "READONLY", "MISCONF"):
		return "the server refuses writes: give it room, or name its primary"
	case says("certificate"):
		return "use the host name that the server's certificate has, and set SSL_CERT_FILE if its authority is your own"
	}
	return "check the host, the port and the scheme (rediss:// is for TLS) in AGENT_GUARD_STORE, and that the server runs"
}
