package codex

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// asking is the call with which a hook shows a question.
func asking(call, hook int) string {
	const question = `{"text":"Go on?","options":[{"label":"Stop","choice":"no"},{"label":"Go on","choice":"yes"}]}`
	arguments := fmt.Sprintf(`{"question":%s,"asker":{"pid":%d}}`, question, hook)
	return fmt.Sprintf(`{"id":%d,"method":"tools/call","params":{"arguments":%s}}`, call, arguments)
}

func answered(call int, choice string) string {
	return fmt.Sprintf(`{"id":%d,"jsonrpc":"2.0","result":{"content":[{"text":%q,"type":"text"}]}}`, call, choice)
}

func TestDialogServer(t *testing.T) {
	const shown = `"oneOf":[{"const":"no","title":"Stop"},{"const":"yes","title":"Go on"}]`
	const yes = `"result":{"action":"accept","content":{"choice":"yes"}}}`
	for name, c := range map[string]struct{ sent, want []string }{
		"shows the model no tool": {
			[]string{
				`{"id":1,"method":"initialize"}`, `{"method":"notifications/initialized"}`,
				`{"id":2,"method":"tools/list"}`, `{"id":3,"method":"prompts/list"}`,
			},
			[]string{`"protocolVersion":"2025-06-18"`, `"tools":[]`, `"code":-32601`},
		},
		"carries the choice to the hook that asked": {
			[]string{asking(7, 100), asking(8, 200), `{"id":2,` + yes},
			[]string{shown, shown, answered(8, "yes")},
		},
		"takes Esc as a dismissal": {
			[]string{asking(7, 100), `{"id":1,"result":{"action":"cancel"}}`},
			[]string{shown, answered(7, "dismissed")},
		},
		"says when Codex cannot show a dialog": {
			[]string{asking(7, 100), `{"id":1,"error":{"code":-32601,"message":"no"}}`},
			[]string{shown, answered(7, "unavailable")},
		},
		"shows no question without options": {
			[]string{`{"id":7,"method":"tools/call","params":{"arguments":{}}}`},
			[]string{answered(7, "unavailable")},
		},
		"withdraws a hook's earlier question, and ignores its late answer": {
			[]string{asking(7, 100), asking(8, 100), `{"id":1,` + yes},
			[]string{shown, `"params":{"requestId":1}`, answered(7, "dismissed"), shown},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var out bytes.Buffer
			server := &dialogs{out: json.NewEncoder(&out), open: map[string]pendingDialog{}}
			for _, line := range c.sent {
				var m message
				if err := json.Unmarshal([]byte(line), &m); err != nil {
					t.Fatal(err)
				}
				server.take(m)
			}
			got := strings.Split(strings.TrimSpace(out.String()), "\n")
			if len(got) != len(c.want) {
				t.Fatalf("got %d messages, want %d:\n%s", len(got), len(c.want), &out)
			}
			for i, want := range c.want {
				if !strings.Contains(got[i], want) {
					t.Errorf("%s is missing from %s", want, got[i])
				}
			}
		})
	}
}

func TestDialogServerEndsWithItsInput(t *testing.T) {
	var out bytes.Buffer
	err := serveDialogs(strings.NewReader(`{"id":1,"method":"ping"}`+"\n"), &out)
	if want := `{"id":1,"jsonrpc":"2.0","result":{}}` + "\n"; err != nil || out.String() != want {
		t.Errorf("got %q and %v, want %q", &out, err, want)
	}
	if err := serveDialogs(strings.NewReader("not json"), &out); err == nil {
		t.Error("input that is not JSON gave no error")
	}
}
