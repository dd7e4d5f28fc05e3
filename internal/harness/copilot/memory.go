package copilot

import "agent-guard/internal/transport/hook"

// loop is what the session's memo keeps of one loop. It is mostly empty, and then not kept.
type loop struct {
	Stop     stopGiven `json:",omitzero"`
	Question question  `json:",omitzero"`
	FanOut   fanOut    `json:",omitzero"`
	// RefusedAt is when its latest call was refused, in Unix milliseconds, if it has had no response since.
	RefusedAt int64 `json:",omitempty"`
}

func loopKey(id string) string { return "loop " + id }

func (a *adapter) loop(id string) (l loop) {
	a.call.Memo.Load(loopKey(id), &l)
	return l
}

func (a *adapter) editLoop(id string, edit func(*loop)) { editMemo(a.call.Memo, loopKey(id), edit) }

// editMemo saves what edit makes of a value.
func editMemo[T any](memo *hook.Memo, key string, edit func(*T)) {
	var value T
	memo.Load(key, &value)
	edit(&value)
	memo.Store(key, value)
}
