package codex

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/coder/websocket"
)

type object = map[string]any

// message is a request, a notification or a reply in JSON-RPC.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *struct {
		Message string `json:"message"`
	} `json:"error"`
}

// appServer is a connection to Codex's app server: its daemon, or one that was started for the purpose.
type appServer struct {
	send    func(data []byte) error
	receive func() ([]byte, error)
	close   func()
	lastID  int
}

const (
	// controlTimeout bounds an exchange that waits for no person. It is well within a hook's own time.
	controlTimeout = 7 * time.Second
	// messageLimit is far above any reply that the guard asks for.
	messageLimit = 16 << 20
)

// isDaemon reports whether a command line is that of the shared process in which Codex runs sessions by default.
func isDaemon(args []string) bool {
	return slices.Contains(args, "--managed-daemon") || isServer(args) && slices.Contains(args, "unix://")
}

func isServer(args []string) bool { return slices.Contains(args, "app-server") }

func socketPath() string {
	return filepath.Join(configDir(), "app-server-control", "app-server-control.sock")
}

// dialDaemon connects to the daemon's control socket, for as long as the context lasts.
func dialDaemon(ctx context.Context) (*appServer, error) {
	// The link's own path may be too long for a socket's address.
	path, err := filepath.EvalSymlinks(socketPath())
	if err != nil {
		return nil, errors.New("it does not exist")
	}
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}}
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}}
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", options) //nolint:bodyclose // Dial closes it.
	if err != nil {
		return nil, errors.New("it takes no connection")
	}
	conn.SetReadLimit(messageLimit)
	server := &appServer{
		send: func(data []byte) error { return conn.Write(ctx, websocket.MessageText, data) },
		receive: func() ([]byte, error) {
			_, data, err := conn.Read(ctx)
			return data, err
		},
		close: func() { _ = conn.CloseNow() },
	}
	return server.initialize()
}

// appServerCommand prepares an app server that ends with the context.
func appServerCommand(ctx context.Context, program string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, "app-server")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Second
	return cmd
}

// startServer runs a `codex app-server` command until the connection is closed.
func startServer(cmd *exec.Cmd) (*appServer, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	lines := bufio.NewReader(out)
	server := &appServer{
		send: func(data []byte) error {
			// A server that has gone shows in the next read, after whatever it has answered.
			_, _ = in.Write(append(data, '\n'))
			return nil
		},
		receive: func() ([]byte, error) { return lines.ReadBytes('\n') },
		close: func() {
			_ = in.Close()
			_ = cmd.Wait()
		},
	}
	return server.initialize()
}

func (s *appServer) initialize() (*appServer, error) {
	hello := object{
		"clientInfo":   object{"name": "agent-guard", "version": "1"},
		"capabilities": object{"experimentalApi": true},
	}
	// Nothing is wanted of the reply, and a refusal shows in the next call.
	s.lastID++
	err := errors.Join(s.post(object{"id": s.lastID, "method": "initialize", "params": hello}),
		s.post(object{"method": "initialized"}))
	if err != nil {
		s.close()
		return nil, errors.New("it takes no message")
	}
	return s, nil
}

func (s *appServer) post(value object) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.send(data)
}

// call sends a request and returns its result. Its errors name the method and no path, so they may be stored.
func (s *appServer) call(method string, params object) (json.RawMessage, error) {
	s.lastID++
	if s.post(object{"id": s.lastID, "method": method, "params": params}) != nil {
		return nil, fmt.Errorf("%s could not be sent", method)
	}
	for {
		data, err := s.receive()
		if err != nil {
			return nil, fmt.Errorf("%s got no answer", method)
		}
		var reply message
		if json.Unmarshal(data, &reply) != nil || reply.Method != "" || string(reply.ID) != fmt.Sprint(s.lastID) {
			continue
		}
		if reply.Error != nil {
			return nil, fmt.Errorf("%s was refused", method)
		}
		return reply.Result, nil
	}
}

// tellDaemon makes one call on a connection of its own.
func tellDaemon(method string, params object) error {
	ctx, cancel := context.WithTimeout(context.Background(), controlTimeout)
	defer cancel()
	server, err := dialDaemon(ctx)
	if err != nil {
		return err
	}
	defer server.close()
	_, err = server.call(method, params)
	return err
}
