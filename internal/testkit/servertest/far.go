package servertest

import (
	"net"
	"time"
)

// Far returns the host and port of a proxy behind which the server is one such round trip away. The first bytes of a
// connection wait for one more, as they would for TCP's handshake.
func (s *Server) Far(roundTrip time.Duration) string {
	s.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go s.relay(client, roundTrip)
		}
	}()
	return listener.Addr().String()
}

func (s *Server) relay(client net.Conn, roundTrip time.Duration) {
	time.Sleep(roundTrip)
	server, err := net.Dial("tcp", s.Host)
	if err != nil {
		_ = client.Close()
		return
	}
	go copyLate(client, server, roundTrip/2)
	copyLate(server, client, roundTrip/2)
}

// copyLate passes on each piece after the delay, without holding up those behind it. Then it closes the destination.
func copyLate(to, from net.Conn, delay time.Duration) {
	type piece struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan piece, 1024)
	go func() {
		defer close(underWay)
		for {
			data := make([]byte, 32<<10)
			n, err := from.Read(data)
			if err != nil {
				return
			}
			underWay <- piece{data[:n], time.Now().Add(delay)}
		}
	}()
	for p := range underWay {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data)
	}
	_ = to.Close()
}
