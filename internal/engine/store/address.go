package store

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// ErrAddress is the fault of an address that cannot be parsed.
var ErrAddress = errors.New(
	"the address is not of the form redis://[USER:PASSWORD@]HOST[:PORT][/DB], or the same with rediss")

// address is what a redis:// URL says.
type address struct {
	hostPort           string
	secure, skipVerify bool
	// greeting is the commands that must come first on a connection.
	greeting []command
}

func parseAddress(text string) (address, error) {
	u, err := url.Parse(text)
	// An unescaped character in a password makes a part of it look like the host.
	if err != nil || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return address{}, ErrAddress
	}
	query := u.Query()
	database, err := strconv.Atoi(cmp.Or(query.Get("db"), strings.TrimPrefix(u.Path, "/"), "0"))
	if err != nil || !slices.Contains([]string{"redis", "rediss", "valkey", "valkeys"}, u.Scheme) {
		return address{}, ErrAddress
	}
	a := address{
		hostPort: net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "6379")),
		secure:   u.Scheme == "rediss" || u.Scheme == "valkeys",
	}
	if query.Has("skip_verify") {
		a.skipVerify, _ = strconv.ParseBool(cmp.Or(query.Get("skip_verify"), "true"))
	}
	password, _ := u.User.Password()
	if user := u.User.Username(); user != "" {
		a.greeting = append(a.greeting, command{"AUTH", []any{user, password}})
	} else if password != "" {
		a.greeting = append(a.greeting, command{"AUTH", []any{password}})
	}
	if database != 0 {
		a.greeting = append(a.greeting, command{"SELECT", []any{database}})
	}
	return a, nil
}
