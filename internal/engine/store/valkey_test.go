package store

import (
	"testing"
	"time"

	"agent-guard/internal/testkit/servertest"
)

func TestValkeyConforms(t *testing.T) {
	server := servertest.Start(t)
	conform(t, func(t *testing.T) func() Store {
		return func() Store {
			s := &Valkey{Address: "redis://" + server.Host, Key: t.Name(), Life: time.Hour, Timeout: time.Minute}
			t.Cleanup(s.Close)
			return s
		}
	})
}

func TestValkeyKeyExpires(t *testing.T) {
	s := &Valkey{Address: "redis://" + servertest.Start(t).Host, Key: "short", Life: time.Millisecond, Timeout: time.Minute}
	defer s.Close()
	update(t, s, func(tx Tx) { tx.Put("a", []byte("1")) })
	time.Sleep(10 * time.Millisecond)
	if value := read(t, s, "a"); value != "" {
		t.Errorf("the key still holds %q", value)
	}
}
