package e2e

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"agent-guard/internal/drill"
	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
	"agent-guard/internal/testkit/servertest"
)

// machineHome is a home that shares its pool, with these further lines of configuration.
func machineHome(t testing.TB, server *servertest.Server, lines ...string) string {
	home := scratchDir(t)
	dir := filepath.Join(home, ".config", "agent-guard")
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "config.toml"), []byte(strings.Join(append(lines, "store = 'redis://"+server.Host+"'"), "\n")), 0o600))
	return home
}

// scratchDir is a folder in which a background exchange may still be writing when the test ends.
func scratchDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "agent-guard-home-") //nolint:usetesting // t.TempDir fails the test if a late write gets in the way of its removal.
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// ask sends one event, given by its fields.
func (p *piped) ask(format string, args ...any) (verdict guard.Verdict, took time.Duration) {
	reply, took := p.exchange(`{"id":1,` + fmt.Sprintf(format, args...) + "}")
	must(p.t, json.Unmarshal([]byte(reply), &verdict))
	return verdict, took
}

func TestEightMachinesRacingForFourSlotsGetFour(t *testing.T) {
	server := servertest.Start(t)
	for round := range 5 {
		var admitted atomic.Int64
		var racers sync.WaitGroup
		gun := make(chan struct{})
		for range 8 {
			m := pipeTo(t, machineHome(t, server, fmt.Sprintf("store_name = 'round%d'", round), "agent_max = 4"), binary, "bridge", "claude-code")
			m.ask(`"kind":"prompt","session":"s","ticket":"p","origin":"headless"`)
			racers.Go(func() {
				<-gun
				for i := range 2 {
					if v, _ := m.ask(`"kind":"agent","session":"s","ticket":"t%d"`, i); v.Action == guard.Allow {
						admitted.Add(1)
					}
				}
			})
		}
		close(gun)
		racers.Wait()
		equal(t, "agents admitted", admitted.Load(), 4)
	}
}

func TestEightMachinesRacingForThreeRunsGetThree(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.nightly]\ncommand = 'mkdir ../alone && echo >>../started && sleep 0.1 && rmdir ../alone'\nmax_runs = '3/24h'")
	server := servertest.Start(t)
	b.Env = append(b.Env, "AGENT_GUARD_STORE=redis://"+server.Host)
	output := b.sh(`for i in $(seq 8); do git clone -q . ../clone$i; mkdir ../home$i; done
	for i in $(seq 8); do
		( cd ../clone$i; git config user.name Job; git config user.email job@example.com; HOME=$PWD/../home$i agent-guard run --job nightly && echo code 0 || echo code $? ) &
	done; wait`)
	equal(t, "runs", b.read("../started"), "\n\n\n")
	equal(t, "successes", strings.Count(output, "code 0"), 3)
	equal(t, "refusals", strings.Count(output, "code 120"), 5)

	server.Kill()
	contains(t, b.exits(120, "agent-guard run --job nightly"), "HALT: job nightly shares its cap, and the shared store is out of reach")
	equal(t, "runs", b.read("../started"), "\n\n\n")
}

func TestTwoClientsOnSeparateHomesShareOneLimit(t *testing.T) {
	server := servertest.Start(t, "--requirepass", "hush-hush")
	address := "redis://:hush-hush@" + server.Host
	laptop := newBox(t, fanOut(2), "STORE="+address, "AGENT_MAX=3", "MACHINE_NAME=laptop")
	runner := newBoxFor(t, "claude", fanOut(3), "STORE="+address, "AGENT_MAX=3", "MACHINE_NAME=runner")
	first := laptop.start("fan out over the private-plans")
	laptop.await("the laptop's agents", func() bool { return laptop.steps(true) == 2 })
	second := runner.start("fan out")
	runner.awaitStatus("1 running, 2 queued")
	runner.await("the runner's agent", func() bool { return runner.steps(true) == 1 })
	printed := runner.guard("status") + runner.guard("status", "--json") + runner.guard("config") + runner.guard("config", "--json") + runner.doctor()
	contains(t, printed, "Machines", "laptop", "2 running, 0 queued", "this one")
	lacks(t, printed, "hush-hush")

	shared := &store.Valkey{Address: address, Key: "agent-guard:default:pool", Timeout: timeout}
	defer shared.Close()
	must(t, shared.Update(func(tx store.Tx) error {
		equal(t, "machines", len(tx.Keys("")), 2)
		for _, key := range tx.Keys("") {
			lacks(t, string(tx.Get(key)), "private-plans", "hush", laptop.Root, runner.Root)
		}
		return nil
	}))

	laptop.release()
	must(t, first.Wait())
	runner.await("the queued agents", func() bool { return runner.steps(true) == 3 })
	runner.release()
	must(t, second.Wait())
	lacks(t, runner.sh(`grep -rl hush-hush "$HOME/.local" || true`), "/")
}

func TestStopOnOneMachineStopsTheOthers(t *testing.T) {
	address := "STORE=redis://" + servertest.Start(t).Host
	runner := newBox(t, func(r drill.Request) drill.Reply { return drill.Do(drill.Shell("sleep 0.2; echo %d", r.Step)) }, address)
	laptop := newBoxFor(t, "claude", inOrder(), address)
	client := runner.start("go")
	runner.await("some steps", func() bool { return runner.steps(false) > 2 })
	contains(t, laptop.guard("stop"), "The other machines of the pool follow")
	claudeMod.finish(t, client)
	contains(t, client.stdout.String(), "agent-guard", "stop")
}

func TestServerFrozenKilledAndRestartedBreaksNoSession(t *testing.T) {
	server := servertest.Start(t)
	var done atomic.Bool
	b := newBox(t, func(r drill.Request) drill.Reply {
		switch {
		case r.Agent != "" || done.Load():
			return drill.Reply{}
		case r.Step%2 == 0:
			return drill.Do(drill.Agents(1, fmt.Sprint("Part", r.Step))...)
		}
		return drill.Do(drill.Shell("sleep 0.3; echo %d", r.Step))
	}, "STORE=redis://"+server.Host, "ROLLING_MAX=1000")
	client := b.start("go")
	told := 0
	for _, outage := range []struct{ begin, end func() }{
		{func() { must(t, server.Process.Signal(syscall.SIGSTOP)) }, func() { must(t, server.Process.Signal(syscall.SIGCONT)) }},
		{server.Kill, server.Restart},
	} {
		for _, change := range []func(){outage.begin, outage.end} {
			steps := b.steps(true)
			b.await("more agents", func() bool { return b.steps(true) > steps+1 })
			change()
			told++
			b.await("the session to be told", func() bool { return b.journalled("alone store")+b.journalled("rejoin store") >= told })
		}
	}
	done.Store(true)
	must(t, client.Wait())
	lacks(t, b.modelRead(), "shared store", "agent-guard:")
	equal(t, "the store's fault", b.status().Disconnected, "")
}

// secureServer speaks TLS alone. It returns the file of its certificate too, which is for 127.0.0.1.
func secureServer(t testing.TB, args ...string) (server *servertest.Server, certFile string) {
	web := httptest.NewTLSServer(http.NotFoundHandler())
	web.Close()
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	must(t, err)
	dir := t.TempDir()
	certFile, keyFile := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600))
	secure := []string{"--port", "0", "--tls-port", "PORT", "--tls-auth-clients", "no"}
	files := []string{"--tls-cert-file", certFile, "--tls-key-file", keyFile, "--tls-ca-cert-file", certFile}
	return servertest.Start(t, slices.Concat(secure, files, args)...), certFile
}

const farRoundTrip = 150 * time.Millisecond

// farStore returns the server and the variables of a store that is far away, with TLS, a password and a database.
func farStore(t testing.TB) (*servertest.Server, []string) {
	server, cert := secureServer(t, "--requirepass", "hush")
	return server, []string{"SSL_CERT_FILE=" + cert, "AGENT_GUARD_STORE=rediss://:hush@" + server.Far(farRoundTrip) + "/2"}
}

// callHook runs the hook that comes before a call of a tool, in a session of its own, and returns all that it printed.
func callHook(t testing.TB, home string, variables []string, tool string, session int) (string, time.Duration) {
	const payload = `{"session_id":"s%d","hook_event_name":"PreToolUse","tool_name":%q,"tool_input":{},"tool_use_id":"t"}`
	cmd := exec.Command(binary, "hook", "claude-code")
	cmd.Env, cmd.Dir = append([]string{"HOME=" + home}, variables...), home
	cmd.Stdin = strings.NewReader(fmt.Sprintf(payload, session, tool))
	began := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%v: %s", err, output)
	}
	return string(output), time.Since(began)
}

func TestHooksOfNewMachinesRacingAtAFarStoreGetFourSlots(t *testing.T) {
	_, variables := farStore(t)
	variables = append(variables, "AGENT_GUARD_AGENT_MAX=4", "AGENT_GUARD_QUEUE_SECONDS=0")
	var admitted atomic.Int64
	var racers sync.WaitGroup
	for range 4 {
		home := scratchDir(t)
		for session := range 3 {
			racers.Go(func() {
				answer, _ := callHook(t, home, variables, "Agent", session)
				lacks(t, answer, "shared store", "unguarded")
				if !strings.Contains(answer, `"deny"`) {
					admitted.Add(1)
				}
			})
		}
	}
	racers.Wait()
	equal(t, "agents admitted", admitted.Load(), 4)
}

func TestDoctorNamesWhatIsWrongWithTheStore(t *testing.T) {
	b := newBox(t, inOrder())
	user := func(name string, rights ...string) []string {
		return append([]string{"--user", name, "on", ">hush", "~agent-guard:*", "+@connection", "+@transaction"}, rights...)
	}
	plain := servertest.Start(t, slices.Concat(
		[]string{"--requirepass", "hush-right"},
		user("timeless", "+hgetall", "+hset", "+hdel", "+pexpire"),
		user("guard", "+hgetall", "+hset", "+hdel", "+pexpire", "+time"),
	)...)
	gone := servertest.Start(t)
	gone.Kill()
	// A cluster's own port is otherwise 10000 higher, which may be out of range.
	cluster := servertest.Start(t, "--cluster-enabled", "yes", "--cluster-port", servertest.FreePort(t))
	renamed := servertest.Start(t, "--rename-command", "AUTH", "")
	secure, cert := secureServer(t)
	demanding, _ := secureServer(t, "--tls-auth-clients", "yes")
	doctor := func(code int, address string) string {
		output := b.exits(code, "SSL_CERT_FILE="+cert+" AGENT_GUARD_STORE="+address+" agent-guard doctor")
		lacks(t, output, "hush")
		return output
	}
	for address, want := range map[string]string{
		"redis://:hush-wrong@" + plain.Host:                     "check the user and the password",
		"redis://" + plain.Host:                                 "check the user and the password",
		"redis://timeless:hush@" + plain.Host:                   "+time",
		"redis://guard:hush@" + plain.Host + "/99":              "name a database",
		"redis://guard:hush@" + plain.Far(400*time.Millisecond): "too slow for the shared limits to hold",
		"redis://:hush/x@" + plain.Host:                         "%2F",
		"http://:hush@" + plain.Host:                            "redis://",
		"redis://:hush@" + gone.Host:                            "connection refused",
		"redis://" + cluster.Host:                               "not in cluster mode",
		"redis://:hush@" + renamed.Host:                         "that has this command",
		"redis://" + secure.Host:                                "rediss:// is for TLS",
		"rediss://" + demanding.Host:                            "tls-auth-clients optional",
	} {
		contains(t, doctor(1, address), want)
	}
	contains(t, b.exits(1, "AGENT_GUARD_STORE=rediss://"+secure.Host+" agent-guard doctor"), "set SSL_CERT_FILE")
	for _, address := range []string{"rediss://" + secure.Host, "rediss://:hush@" + secure.Host, "redis://guard:hush@" + plain.Host + "/3"} {
		contains(t, doctor(0, address), "A round trip to the shared store takes")
	}
}

// BenchmarkFarStore times hooks whose store is far away, in round trips: an admission, a tool call, and the first
// two admissions after the server has frozen.
func BenchmarkFarStore(b *testing.B) {
	server, variables := farStore(b)
	variables = append(variables, "AGENT_GUARD_AGENT_MAX=100", "AGENT_GUARD_ROLLING_MAX=100")
	home, session := scratchDir(b), 0
	report := func(name, tool string, times int) {
		var samples []time.Duration
		for range times {
			session++
			answer, took := callHook(b, home, variables, tool, session)
			lacks(b, answer, "deny", "unguarded")
			samples = append(samples, took)
		}
		reportMS(b, name, median(samples))
		b.ReportMetric(float64(median(samples))/float64(farRoundTrip), name+"-trips")
	}
	report("admission", "Agent", 9)
	report("tool", "Read", 9)
	must(b, server.Process.Signal(syscall.SIGSTOP))
	report("fallback", "Agent", 1)
	report("alone", "Agent", 1)
}

// BenchmarkSharedPool times an agent's admission with 200 sessions on 20 machines: alone, with 8 machines
// asking at once, and with the server frozen. It times a tool step there beside one with no shared store.
func BenchmarkSharedPool(b *testing.B) {
	server := servertest.Start(b)
	var machines []*piped
	for range 20 {
		m := pipeTo(b, machineHome(b, server, "agent_max = 1000", "rolling_max = 100000"), binary, "bridge", "claude-code")
		for s := range 10 {
			m.step(fmt.Sprint("s", s), 0, "")
			m.ask(`"kind":"agent","session":"s%d","ticket":"held"`, s)
		}
		machines = append(machines, m)
	}
	var serial atomic.Int64
	admit := func(m *piped, times int) (took []time.Duration) {
		for range times {
			n := serial.Add(1)
			v, d := m.ask(`"kind":"agent","session":"s0","ticket":"t%d"`, n)
			if v.Action != guard.Allow {
				b.Error(v.Text)
				break
			}
			m.ask(`"kind":"started","session":"s0","ticket":"t%d","agent":"a%[1]d"`, n)
			m.ask(`"kind":"turn-end","session":"s0","loop":"a%d"`, n)
			took = append(took, d)
		}
		return took
	}
	reportMS(b, "admission", median(admit(machines[0], 100)))

	local := pipeTo(b, b.TempDir(), binary, "bridge", "claude-code")
	var with, without []time.Duration
	for n := range 1000 {
		with, without = append(with, machines[9].step("s1", n+1, "")...), append(without, local.step("s1", n+1, "")...)
	}
	b.ReportMetric(float64(median(with))/float64(median(without)), "shared/local-step")

	var racers sync.WaitGroup
	worst := make([]time.Duration, 8)
	for i := range worst {
		racers.Go(func() { worst[i] = quantile(admit(machines[1+i], 30), 1) })
	}
	racers.Wait()
	reportMS(b, "worst-contended", quantile(worst, 1))

	must(b, server.Process.Signal(syscall.SIGSTOP))
	reportMS(b, "fallback", admit(machines[10], 1)[0])
}
