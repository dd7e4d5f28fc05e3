package job

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	// pingStart is passed to ping in place of an exit code, to report that a run has begun.
	pingStart    = -1
	pingTimeout  = 5 * time.Second
	pingAttempts = 3
)

// ping reports a start or an exit code as healthchecks.io takes them. A monitor that is down fails nothing.
func ping(address string, code int, warn func(string, ...any)) {
	target, err := url.Parse(address)
	if address == "" || err != nil {
		return
	}
	if code == pingStart {
		target = target.JoinPath("start")
	} else if code != 0 {
		target = target.JoinPath(strconv.Itoa(code))
	}
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	for attempt := range pingAttempts {
		time.Sleep(time.Duration(attempt) * 200 * time.Millisecond)
		err = get(ctx, target.String())
		if err == nil {
			return
		}
		if ctx.Err() != nil {
			break
		}
	}
	// Anyone who knows the address can ping it, so it is kept out of the warning.
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	warn("the ping failed: %v", err)
}

func get(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusBadRequest {
		return errors.New(response.Status)
	}
	// healthchecks.io answers a ping that it has ignored with 200, and "OK (not found)" or "OK (rate limited)".
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64))
	if reason, ignored := strings.CutPrefix(strings.TrimSpace(string(body)), "OK ("); ignored {
		return errors.New("the monitor ignored it: " + strings.TrimSuffix(reason, ")"))
	}
	return nil
}
