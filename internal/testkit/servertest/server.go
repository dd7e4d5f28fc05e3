// Package servertest runs a real Redis server on loopback for tests.
package servertest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// Server keeps nothing on disk, so a restart loses all.
type Server struct {
	*exec.Cmd
	// Host includes the port.
	Host string

	t    testing.TB
	args []string
}

// Start runs a server until the test ends. PORT in an argument stands for its port.
func Start(t testing.TB, args ...string) *Server {
	t.Helper()
	port := FreePort(t)
	s := &Server{Host: "127.0.0.1:" + port, t: t}
	defaults := []string{"--bind", "127.0.0.1", "--port", "PORT", "--save", "", "--dir", t.TempDir()}
	for _, arg := range append(defaults, args...) {
		s.args = append(s.args, strings.ReplaceAll(arg, "PORT", port))
	}
	s.Restart()
	t.Cleanup(s.Kill)
	return s
}

// FreePort returns a port of loopback on which nothing listens.
func FreePort(t testing.TB) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = free.Close()
	_, port, _ := net.SplitHostPort(free.Addr().String())
	return port
}

// Kill ends the server at once.
func (s *Server) Kill() {
	_ = s.Process.Kill()
	_ = s.Wait()
}

// Restart starts a killed server again, on the same port.
func (s *Server) Restart() {
	s.t.Helper()
	_, source, _, _ := runtime.Caller(0)
	find := exec.Command(filepath.Join(filepath.Dir(source), "..", "..", "..", "scripts", "tool"), "redis-server")
	find.Stderr = os.Stderr
	path, err := find.Output()
	if err != nil {
		s.t.Fatal(err)
	}
	s.Cmd = exec.Command(strings.TrimSpace(string(path)), s.args...)
	if err := s.Start(); err != nil {
		s.t.Fatal(err)
	}
	for range 1000 {
		if conn, err := net.Dial("tcp", s.Host); err == nil {
			_ = conn.Close()
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	s.t.Fatal("the server did not start")
}
