package job

import (
	"fmt"
	"os"

	"agent-guard/internal/job/ledger"
)

// textLimit bounds a note or a summary.
const textLimit = 64 << 10

// openInbox makes the file for the notes of an agent whose sandbox cannot write the ledger, as Codex's cannot.
// Such sandboxes allow the temporary folder.
func (l *Live) openInbox() {
	// Without an inbox, only such an agent's notes fail.
	if inbox, err := os.CreateTemp("", "agent-guard-notes-"); err == nil {
		l.Inbox = inbox.Name()
		_ = inbox.Close()
	}
}

// AddText adds a row of the type ledger.Note or ledger.Summary to the run's ledger, or else to its inbox.
func (l *Live) AddText(kind, text string) error {
	if len(text) > textLimit {
		return fmt.Errorf("the text is longer than %d KiB", textLimit>>10)
	}
	row := ledger.Row{Type: kind, Text: text}
	err := ledger.Append(l.Ledger, l.w.Now(), row)
	if isReadOnly(err) && l.Inbox != "" && ledger.Append(l.Inbox, l.w.Now(), row) == nil {
		return nil
	}
	return l.w.explainReadOnly(err)
}

// emptyInbox moves the notes into the ledger. The run could write the inbox, so nothing else is taken from it.
func (l *Live) emptyInbox() error {
	if info, err := os.Lstat(l.Inbox); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // There is no inbox, or the temporary folder was cleared.
	}
	defer func() { _ = os.Remove(l.Inbox) }()
	rows, _, err := ledger.Read(l.Inbox)
	if err != nil {
		l.w.Warn("the run's notes are lost: %v", err)
	}
	var texts []ledger.Row
	for _, row := range rows {
		if (row.Type == ledger.Note || row.Type == ledger.Summary) && len(row.Text) <= textLimit {
			texts = append(texts, ledger.Row{Type: row.Type, Text: row.Text})
		}
	}
	if len(texts) == 0 {
		return nil
	}
	return ledger.Append(l.Ledger, l.w.Now(), texts...)
}
