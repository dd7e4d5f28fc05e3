package store

import (
	"errors"
	"fmt"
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

func TestAddressForms(t *testing.T) {
	for text, want := range map[string]string{
		"redis://host":                 "{host:6379 false false []}",
		"redis://:7000/":               "{localhost:7000 false false []}",
		"rediss://[::1]/2":             "{[::1]:6379 true false [{SELECT [2]}]}",
		"valkey://:a%40b@host:1?db=3":  "{host:1 false false [{AUTH [a@b]} {SELECT [3]}]}",
		"valkeys://u:p@h?skip_verify":  "{h:6379 true true [{AUTH [u p]}]}",
		"rediss://h?skip_verify=false": "{h:6379 true false []}",
	} {
		if got, err := parseAddress(text); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"host:6379", "http://host", "redis://host/x", "redis://host/1/2", "redis://u:1/2@host"} {
		if _, err := parseAddress(text); !errors.Is(err, ErrAddress) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestValkeyWaitsForAsLongAsTheServerHasNeeded(t *testing.T) {
	far := servertest.Start(t).Far(100 * time.Millisecond)
	s := &Valkey{Address: "redis://" + far, Key: "far", Life: time.Hour, Timeout: 90 * time.Millisecond}
	defer s.Close()
	if err := s.Update(func(Tx) error { return nil }); !errors.Is(err, slowError(s.Timeout)) {
		t.Errorf("error: %v", err)
	}
	s.Latency = Slowest
	read(t, s, "a")
	if s.Latency.RoundTrip < 100*time.Millisecond || s.Latency == Slowest {
		t.Errorf("measured %+v", s.Latency)
	}
}

func TestValkeyThatAlwaysComesSecondSaysSo(t *testing.T) {
	s := &Valkey{Address: "redis://" + servertest.Start(t).Host, Key: "race", Life: time.Hour, Timeout: time.Minute}
	rival := *s
	defer s.Close()
	defer rival.Close()
	err := s.Update(func(tx Tx) error {
		update(t, &rival, func(tx Tx) { tx.Put("rival", []byte(time.Now().String())) })
		tx.Put("a", []byte("1"))
		return nil
	})
	if !errors.Is(err, ErrContended) || read(t, s, "a") != "" {
		t.Errorf("error: %v", err)
	}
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
