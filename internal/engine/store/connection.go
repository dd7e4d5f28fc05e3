package store

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"
)

// writeTimeout matters only once a frozen server has let the socket's buffer fill.
const writeTimeout = time.Second

// ErrClientCertificate is the fault of a server that lets in only clients with a certificate.
var ErrClientCertificate = errors.New("the server demands a client certificate")

type command struct {
	name string
	args []any
}

// connection sends commands in batches, each of which costs one round trip.
type connection struct {
	redis.Conn
	// greeting travels with the first batch. The library would spend a round trip on each of its commands.
	greeting []command
	// owesCertificate means that the server has asked for a client's certificate, and not yet answered without one.
	owesCertificate bool
}

func dial(text string, timeout time.Duration) (*connection, error) {
	a, err := parseAddress(text)
	if err != nil {
		return nil, err
	}
	c := &connection{greeting: a.greeting}
	dialer := &net.Dialer{Timeout: timeout}
	var socket net.Conn
	if a.secure {
		config := &tls.Config{InsecureSkipVerify: a.skipVerify, GetClientCertificate: c.noCertificate}
		socket, err = tls.DialWithDialer(dialer, "tcp", a.hostPort, config)
	} else {
		socket, err = dialer.Dial("tcp", a.hostPort)
	}
	if err != nil {
		return nil, c.explain(err, timeout)
	}
	c.Conn = redis.NewConn(socket, 0, writeTimeout)
	return c, nil
}

func (c *connection) noCertificate(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	c.owesCertificate = true
	return &tls.Certificate{}, nil
}

// roundTrip returns a reply for each command. After an error the connection is of no more use.
func (c *connection) roundTrip(commands []command, timeout time.Duration) ([]any, error) {
	deadline := time.Now().Add(timeout)
	batch := slices.Concat(c.greeting, commands)
	c.greeting = nil
	for _, next := range batch {
		_ = c.Send(next.name, next.args...) // Flush repeats the error.
	}
	if err := c.Flush(); err != nil {
		return nil, c.explain(err, timeout)
	}
	replies := make([]any, len(batch))
	for i := range replies {
		var err error
		replies[i], err = redis.ReceiveWithTimeout(c.Conn, time.Until(deadline))
		if err != nil && !needsNoPassword(err) {
			return nil, c.explain(err, timeout)
		}
		c.owesCertificate = false
	}
	return replies[len(batch)-len(commands):], nil
}

// needsNoPassword reports whether an error is an open server's answer to AUTH.
func needsNoPassword(err error) bool {
	return strings.Contains(err.Error(), "without any password configured")
}

// explain words a failure for the person.
func (c *connection) explain(err error, timeout time.Duration) error {
	if refusal, ok := errors.AsType[redis.Error](err); ok {
		// The server repeats the arguments of a command that it does not know, and one may be the password.
		text, _, _ := strings.Cut(string(refusal), ", with args")
		return errors.New(text)
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return slowError(timeout)
	}
	if c.owesCertificate {
		return ErrClientCertificate
	}
	return err
}

// slowError is the time for which the server was awaited in vain.
type slowError time.Duration

func (e slowError) Error() string {
	return fmt.Sprint("the server did not answer within ", time.Duration(e).Round(10*time.Millisecond))
}
