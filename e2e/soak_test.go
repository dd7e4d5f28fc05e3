package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"agent-guard/internal/guard"
)

const soakSlots = 4

// soak is what all workers count together.
type soak struct {
	*box
	left, running, admitted, refused, kills atomic.Int64
}

// soakWorker is a session whose bridge is killed at random moments. With mortal set, its harness dies too.
type soakWorker struct {
	*soak
	name   string
	mortal bool
	random *rand.Rand

	lives, agents int
	holding       atomic.Bool
	in            io.Writer
	out           *bufio.Reader
	end           func()
}

func (w *soakWorker) spawn() {
	cmd := exec.Command(binary, "bridge", "soak")
	if w.mortal {
		cmd = exec.Command("/bin/sh", "-c", `"$0" bridge soak; exit`, binary)
		w.lives++
	}
	cmd.Env, cmd.SysProcAttr = w.Environ(), &syscall.SysProcAttr{Setpgid: true}
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		panic(err)
	}
	kill := sync.OnceFunc(func() {
		if w.mortal {
			w.release()
		}
		w.kills.Add(1)
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	})
	timer := time.AfterFunc(time.Duration(w.random.Int64N(int64(10*time.Second))), kill)
	w.in, w.out, w.end = in, bufio.NewReader(out), func() { timer.Stop(); kill(); _ = cmd.Wait() }
}

func (w *soakWorker) release() {
	if w.holding.Swap(false) {
		w.running.Add(-1)
	}
}

// send repeats an event until a bridge answers, as an adapter does. It gives no action if the session has died.
func (w *soakWorker) send(format string, args ...any) guard.Action {
	for range 100 {
		var reply struct {
			Action           guard.Action
			Unguarded, Error string
		}
		_, _ = fmt.Fprintf(w.in, `{"id":1,"session":"%s-%d",%s}`+"\n", w.name, w.lives, fmt.Sprintf(format, args...))
		if line, err := w.out.ReadBytes('\n'); err == nil {
			if w.left.Add(-1); json.Unmarshal(line, &reply) != nil || reply.Unguarded+reply.Error != "" {
				w.t.Errorf("reply: %s", line)
				w.left.Store(0)
			} else if reply.Action == guard.Refuse {
				w.refused.Add(1)
			}
			return reply.Action
		}
		w.end()
		if w.spawn(); w.mortal {
			break
		}
	}
	return ""
}

// runAgent asks for a slot again and, if it gets one, works in it and has a nested agent refused.
func (w *soakWorker) runAgent() {
	n, life := w.agents, w.lives
	if w.send(`"kind":"agent","ticket":"t%d"`, n) != guard.Allow {
		return
	}
	w.agents++
	w.admitted.Add(1)
	if w.send(`"kind":"started","ticket":"t%d","agent":"a%[1]d"`, n); life != w.lives {
		return
	}
	w.holding.Store(true)
	w.running.Add(1)
	// An answer proves that the harness was alive, and so held its slot, when the count was taken.
	running := w.running.Load()
	if w.send(`"kind":"agent","loop":"a%d","ticket":"n%[1]d"`, n) != "" && running > soakSlots {
		w.t.Errorf("%d agents are running", running)
	}
	if w.release(); life == w.lives {
		w.send(`"kind":"turn-end","loop":"a%d"`, n)
	}
}

func (w *soakWorker) work() {
	w.spawn()
	defer func() { w.end() }()
	for n := 0; w.left.Load() > 0; n++ {
		w.send(`"kind":"tool","ticket":"c%d","tool":"Read","input":{"path":"%[1]d"}`, n)
		w.send(`"kind":"result","ticket":"c%d","text":"%[1]d"`, n)
		if n%4 == 0 {
			w.runAgent()
		}
	}
	w.send(`"kind":"cancel","ticket":"t%d"`, w.agents)
}

// TestSoak sends SOAK_EVENTS events from 64 processes; `make soak` asks for a million.
func TestSoak(t *testing.T) {
	events, err := strconv.ParseInt(cmp.Or(os.Getenv("SOAK_EVENTS"), "20000"), 10, 64)
	must(t, err)
	s := &soak{box: newBoxFor(t, "claude", inOrder(), fmt.Sprint("AGENT_MAX=", soakSlots), "ROLLING_MAX=1000000", "WINDOW_SECONDS=10", "FUSE_MAX=0")}
	s.left.Store(events)
	var workers sync.WaitGroup
	for i := range uint64(64) {
		workers.Go((&soakWorker{soak: s, name: fmt.Sprint(i), mortal: i%2 == 0, random: rand.New(rand.NewPCG(8, i))}).work)
	}
	workers.Wait()
	contains(t, s.guard("status"), "0 of 4 agents running, 0 queued")
	rows := int64(s.journalled("refuse depth"))
	if rows < s.refused.Load() || s.refused.Load() == 0 {
		t.Errorf("the journal has %d of %d refusals", rows, s.refused.Load())
	}
	lacks(t, s.doctor(), "damaged")
	t.Logf("%d events, %d kills, %d agents, %d refusals", events, s.kills.Load(), s.admitted.Load(), s.refused.Load())
}
