package guard

// Mention is where a question speaks of a session or an agent by its id or number. The core knows no names, so they
// are put in afterwards.
type Mention struct {
	// Words is the part of the question's text.
	Words            string
	Harness, Session string
	// Agent is the agent's key, or empty for the session itself.
	Agent string
}

// mentionOfSession words another session for a question.
func (d *decision) mentionOfSession(id string) Mention {
	mention := Mention{Words: "session " + ShortID(id), Session: id}
	if d.machine == nil {
		return mention
	}
	if session := d.machine.Session(id); session != nil {
		mention.Harness = session.Harness
	}
	return mention
}

// mentionOfAgent words the event's agent for a question.
func (d *decision) mentionOfAgent() Mention {
	return Mention{Words: d.loopName(), Harness: d.session.Harness, Session: d.session.ID, Agent: d.event.Loop}
}
