package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"
)

const (
	// dialTimeout is how long a connection may take. It goes on being made after an update has given up on it.
	dialTimeout = 5 * time.Second
	// contentionTimeout is how long an update goes on losing to others before it fails.
	contentionTimeout = 3 * time.Second
)

// Valkey is a store that several machines share: one hash on a Valkey or Redis server, updated optimistically.
// It is not for concurrent use.
type Valkey struct {
	// Address is a redis:// or rediss:// URL. No error holds it, since it may hold a password.
	Address string
	Key     string
	// Life is how long the hash outlasts its last write.
	Life time.Duration
	// Timeout is how long the server may take to answer an attempt.
	Timeout time.Duration

	// Clock is the server's time at the start of the attempt that is running.
	Clock time.Time

	dialing chan dialed
	dialed
}

type dialed struct {
	client valkey.Client
	wire   valkey.DedicatedClient
	err    error
}

// ErrAddress is the fault of an address that cannot be parsed.
var ErrAddress = errors.New(
	"the address is not of the form redis://[USER:PASSWORD@]HOST[:PORT][/DB], or the same with rediss")

func dial(address string) (d dialed) {
	option, err := valkey.ParseURL(address)
	// An unescaped character in a password makes a part of it look like the host.
	if u, _ := url.Parse(address); err != nil || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return dialed{err: ErrAddress}
	}
	// One small connection, with no greeting that can be spared: a hook dials afresh each time.
	option.ForceSingleClient = true
	option.DisableCache = true
	option.DisableRetry = true
	option.ClientSetInfo = valkey.DisableClientSetInfo
	option.ReadBufferEachConn = 32 << 10
	option.WriteBufferEachConn = 32 << 10
	option.RingScaleEachConn = 3
	option.PipelineMultiplex = -1
	option.Dialer.Timeout = dialTimeout
	option.ConnWriteTimeout = dialTimeout
	d.client, d.err = valkey.NewClient(option)
	if d.err == nil {
		d.wire, _ = d.client.Dedicate()
	}
	return d
}

// Connect waits for a connection, for as long as Timeout.
func (v *Valkey) Connect() error {
	if v.wire != nil {
		return nil
	} else if v.dialing == nil {
		v.dialing = make(chan dialed, 1)
		go func(address string, done chan<- dialed) { done <- dial(address) }(v.Address, v.dialing)
	}
	select {
	case v.dialed = <-v.dialing:
		v.dialing = nil
		return v.err
	case <-time.After(v.Timeout):
		return v.slow()
	}
}

func (v *Valkey) slow() error { return fmt.Errorf("the server did not answer within %s", v.Timeout) }

// Close lets the connection go without waiting for a server that may be frozen. The next update makes a new one.
func (v *Valkey) Close() {
	if old := v.dialed; old.wire != nil {
		go func() { old.wire.Close(); old.client.Close() }()
	}
	v.dialed = dialed{}
}

var errLost = errors.New("other machines kept changing the shared state")

// Update implements Store.
func (v *Valkey) Update(change func(Tx) error) error {
	reused := v.wire != nil
	for began := time.Now(); ; {
		if err := v.Connect(); err != nil {
			return err
		}
		refused, err := v.attempt(change)
		switch {
		case errors.Is(err, errLost) && time.Since(began) < contentionTimeout:
			time.Sleep(rand.N(time.Millisecond))
			continue
		case err == nil:
			return refused
		}
		v.Close()
		if errors.Is(err, context.DeadlineExceeded) {
			return v.slow()
		} else if !reused || errors.Is(err, errLost) {
			return err
		}
		// A connection that had been idle may have been closed by the other side.
		reused = false
	}
}

// attempt returns the change's own error apart from the server's.
func (v *Valkey) attempt(change func(Tx) error) (refused, err error) {
	exchange := func(commands ...valkey.Completed) []valkey.ValkeyResult {
		ctx, cancel := context.WithTimeout(context.Background(), v.Timeout)
		defer cancel()
		return v.wire.DoMulti(ctx, commands...)
	}
	b := v.wire.B()
	read := exchange(b.Unwatch().Build(), b.Watch().Key(v.Key).Build(), b.Hgetall().Key(v.Key).Build(), b.Time().Build())
	values, err := read[2].AsStrMap()
	clock, clockErr := read[3].AsStrSlice()
	if err = cmp.Or(read[1].Error(), err, clockErr); err != nil || len(clock) != 2 {
		return nil, cmp.Or(err, errors.New("the server does not tell the time"))
	}
	seconds, _ := strconv.ParseInt(clock[0], 10, 64)
	micros, _ := strconv.ParseInt(clock[1], 10, 64)
	v.Clock = time.Unix(seconds, 1000*micros)

	tx := MemoryTx(maps.Clone(values))
	refused = change(tx)
	if errors.Is(refused, ErrDamaged) {
		clear(tx)
		refused = change(tx)
	}
	if refused != nil || maps.Equal(tx, values) {
		return refused, nil
	}
	writes := []valkey.Completed{b.Multi().Build()}
	for key := range values {
		if _, kept := tx[key]; !kept {
			writes = append(writes, b.Hdel().Key(v.Key).Field(key).Build())
		}
	}
	for key, value := range tx {
		if values[key] != value {
			writes = append(writes, b.Hset().Key(v.Key).FieldValue().FieldValue(key, value).Build())
		}
	}
	writes = append(writes, b.Pexpire().Key(v.Key).Milliseconds(v.Life.Milliseconds()).Build(), b.Exec().Build())
	for _, result := range exchange(writes...) {
		err = cmp.Or(err, result.Error())
	}
	if valkey.IsValkeyNil(err) {
		err = errLost
	}
	return nil, err
}
