package drill

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"
)

// Question is a dialog that the client showed, as the scripted person read it.
type Question struct {
	// Agents and USD are the figures in it, and Started how many agents had reached the API before.
	Agents  int     `json:"agents"`
	USD     float64 `json:"usd"`
	Started int     `json:"agents_before"`
}

const (
	glance = 100 * time.Millisecond
	// readingTime is how long the person takes to answer. The client ignores a key that comes at once.
	readingTime = time.Second
)

// screen is all that a client has drawn, without its control sequences and its white space.
type screen struct {
	mu    sync.Mutex
	drawn []byte
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drawn = append(s.drawn, p...)
	return len(p), nil
}

func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return regexp.MustCompile(`\x1b\[[0-9;?<>=]*[a-zA-Z]|\s`).ReplaceAllString(string(s.drawn), "")
}

// attend plays a person who gives the client a prompt at a terminal, says Go ahead to the first question about
// agents and then leaves. It returns once the API has seen that many loops finish.
func (s *Sandbox) attend(ctx context.Context, prompt string, loops int) error {
	client := s.Command(ctx, s.Stage.Program(), s.Stage.Interactive(prompt)...)
	client.Env = append(client.Env, "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(client, &pty.Winsize{Rows: 60, Cols: 400})
	if err != nil {
		return fmt.Errorf("open a terminal: %w", err)
	}
	defer func() {
		_ = client.Process.Kill()
		_ = client.Wait()
		_ = terminal.Close()
	}()
	shown := &screen{}
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(shown, terminal)
		close(ended)
	}()
	for Count(s.API.Exchanges()).Finished < loops {
		select {
		case <-ended:
			text := shown.text()
			return fmt.Errorf("the client ended, having shown: %s", text[max(0, len(text)-300):])
		case <-time.After(glance):
		}
		if s.Asked == nil {
			s.answer(shown.text(), terminal)
		}
	}
	return nil
}

// answer says Go ahead, if the text holds the question.
func (s *Sandbox) answer(text string, keyboard io.Writer) {
	dialog := regexp.MustCompile(`Start(\d+)agents.*?About\$([\d.]*\d).*?(\d)\.Goahead\d\.`).FindStringSubmatch(text)
	if dialog == nil {
		return
	}
	time.Sleep(readingTime)
	s.Asked = &Question{Started: Count(s.API.Exchanges()).Agents}
	_, _ = fmt.Sscan(strings.Join(dialog[1:3], " "), &s.Asked.Agents, &s.Asked.USD)
	_, _ = io.WriteString(keyboard, dialog[3])
}
