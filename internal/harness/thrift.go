package harness

// Thrift is how a person makes a harness spend less. Advice that needs a setting is given only where one is declared.
type Thrift struct {
	// CompactAt says how to have conversations compacted at this many tokens.
	CompactAt func(tokens int64) string
	// AgentsOn says how to start every agent on a family of models.
	AgentsOn func(family string) string
	// FreshStart is the command that begins an empty conversation.
	FreshStart string
}
