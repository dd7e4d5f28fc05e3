package store

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	// Farthest is the longest round trip that time-outs make room for.
	Farthest = 250 * time.Millisecond
	// contentionTimeout is how long an update goes on losing to others before it fails.
	contentionTimeout = 3 * time.Second
)

// ErrContended is the fault of an update that always came second. The server is sound.
var ErrContended = errors.New("other machines kept changing the shared state")

// Latency is how long a server takes.
type Latency struct {
	// Connect includes the look-up of its name, and TLS.
	Connect   time.Duration `json:"connect"`
	RoundTrip time.Duration `json:"round_trip"`
}

// Slowest is the latency of the farthest server, and so what to expect of one that has not been timed.
var Slowest = Latency{Connect: 3 * Farthest, RoundTrip: Farthest}

// Valkey is a store that several machines share: one hash on a Valkey or Redis server, updated optimistically.
// An update costs one round trip to read, and one for each try to write. It is not for concurrent use.
type Valkey struct {
	// Address is a redis:// or rediss:// URL. No error holds it, since it may hold a password.
	Address string
	Key     string
	// Life is how long the hash outlasts its last write.
	Life time.Duration
	// Timeout is how long a connection or a round trip may take, beyond twice its Latency.
	Timeout time.Duration
	// Latency is what to expect of the server. Each connection and each round trip measures it anew.
	Latency Latency

	// Clock is the server's time at the start of the attempt that is running.
	Clock time.Time

	connection *connection
}

// Connect makes a connection, unless there is one.
func (v *Valkey) Connect() (err error) {
	if v.connection != nil {
		return nil
	}
	began := time.Now()
	v.connection, err = dial(v.Address, v.Timeout+2*min(v.Latency.Connect, Slowest.Connect))
	if err == nil {
		v.Latency.Connect = time.Since(began)
	}
	return err
}

// Close lets the connection go. The next update makes a new one.
func (v *Valkey) Close() {
	if v.connection != nil {
		_ = v.connection.Close()
		v.connection = nil
	}
}

// Update implements Store.
func (v *Valkey) Update(change func(Tx) error) error {
	values, err := v.read()
	for began := time.Now(); err == nil; {
		tx := MemoryTx(maps.Clone(values))
		refused := change(tx)
		if errors.Is(refused, ErrDamaged) {
			clear(tx)
			refused = change(tx)
		}
		if refused != nil || maps.Equal(tx, values) {
			return refused
		}
		var won bool
		won, values, err = v.write(values, tx)
		if won {
			return nil
		}
		if err == nil && time.Since(began) > contentionTimeout {
			return ErrContended
		}
	}
	return err
}

// read returns the hash, and has the server watch it.
func (v *Valkey) read() (map[string]string, error) {
	wasOpen := v.connection != nil
	replies, err := v.roundTrip(v.reading())
	// A connection that had been idle may have been closed by the other side.
	if _, slow := errors.AsType[slowError](err); err != nil && wasOpen && !slow {
		replies, err = v.roundTrip(v.reading())
	}
	if err != nil {
		return nil, err
	}
	return v.parseReading(replies)
}

// write stores the changes, unless another machine has written since the last reading. It reads again in the same
// round trip, so that the loser of a race needs only one more.
func (v *Valkey) write(before, after map[string]string) (won bool, latest map[string]string, err error) {
	writes := []command{{"MULTI", nil}}
	for field := range before {
		if _, kept := after[field]; !kept {
			writes = append(writes, command{"HDEL", []any{v.Key, field}})
		}
	}
	for field, value := range after {
		if before[field] != value {
			writes = append(writes, command{"HSET", []any{v.Key, field, value}})
		}
	}
	writes = append(writes, command{"PEXPIRE", []any{v.Key, v.Life.Milliseconds()}}, command{"EXEC", nil})
	replies, err := v.roundTrip(slices.Concat(writes, v.reading()))
	if err != nil {
		return false, nil, err
	}
	if executed := replies[len(writes)-1]; executed != nil {
		return true, nil, nil
	}
	latest, err = v.parseReading(replies[len(writes):])
	return false, latest, err
}

func (v *Valkey) reading() []command {
	return []command{{"UNWATCH", nil}, {"WATCH", []any{v.Key}}, {"HGETALL", []any{v.Key}}, {"TIME", nil}}
}

// parseReading takes the replies to reading, and sets the Clock.
func (v *Valkey) parseReading(replies []any) (map[string]string, error) {
	values, err := redis.StringMap(replies[2], nil)
	clock, clockErr := redis.Int64s(replies[3], nil)
	if err != nil || clockErr != nil || len(clock) != 2 {
		return nil, cmp.Or(err, errors.New("the server does not tell the time"))
	}
	v.Clock = time.Unix(clock[0], 1000*clock[1])
	return values, nil
}

func (v *Valkey) roundTrip(commands []command) ([]any, error) {
	if err := v.Connect(); err != nil {
		return nil, err
	}
	began := time.Now()
	replies, err := v.connection.roundTrip(commands, v.Timeout+2*min(v.Latency.RoundTrip, Slowest.RoundTrip))
	if err != nil {
		v.Close()
		return nil, err
	}
	v.Latency.RoundTrip = time.Since(began)
	return replies, nil
}
