package codex

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/sys/proc"
)

// Without the daemon, nothing can make Codex call the guard's MCP server. Codex shows a dialog that a server opens by
// itself, so the main conversation's server listens on a socket of its own, which is named after Codex's process.

func dialogSocket(codex int) string {
	state, _ := home.State()
	return filepath.Join(state, "dialogs", strconv.Itoa(codex))
}

func hasDialogSocket(codex int) bool {
	_, err := os.Stat(dialogSocket(codex))
	return err == nil
}

// listenForHooks takes the socket over from the server of any earlier conversation in that process.
func listenForHooks(codex int, asked chan<- pendingDialog) error {
	path := dialogSocket(codex)
	if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
		return err
	}
	removeDeadSockets(filepath.Dir(path))
	_ = os.Remove(path)
	listener, err := new(net.ListenConfig).Listen(context.Background(), "unix", path)
	if err != nil {
		return err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go readDialog(conn, asked)
		}
	}()
	return nil
}

func removeDeadSockets(dir string) {
	sockets, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range sockets {
		if conn, err := dialSocket(path); err == nil {
			_ = conn.Close()
		} else {
			_ = os.Remove(path)
		}
	}
}

func dialSocket(path string) (net.Conn, error) {
	return (&net.Dialer{Timeout: controlTimeout}).Dial("unix", path)
}

func readDialog(conn net.Conn, asked chan<- pendingDialog) {
	var d dialog
	if json.NewDecoder(conn).Decode(&d) != nil {
		_ = conn.Close()
		return
	}
	asked <- pendingDialog{d, func(choice guard.Choice) {
		_ = json.NewEncoder(conn).Encode(choice)
		_ = conn.Close()
	}}
}

// askOverSocket returns once the dialog has closed.
func askOverSocket(codex proc.Info, d dialog) (choice guard.Choice, err error) {
	conn, err := dialSocket(dialogSocket(codex.PID))
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	if err := json.NewEncoder(conn).Encode(d); err != nil {
		return "", err
	}
	err = json.NewDecoder(conn).Decode(&choice)
	return choice, err
}
