package guard

// Usage is the tokens of one or more model requests, by class.
type Usage struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheWrite int64 `json:"cache_write"`
	CacheRead  int64 `json:"cache_read"`
	// CacheWriteHour is the part of CacheWrite that was cached for an hour.
	CacheWriteHour int64 `json:"cache_write_1h,omitempty"`
	// Searches and Fast change the price, and not the tokens.
	Searches int64 `json:"web_searches,omitempty"`
	Fast     bool  `json:"fast,omitempty"`
}

// Rewrites reports whether the request wrote most of a large conversation to the cache.
func (u Usage) Rewrites() bool { return u.CacheWrite > 100_000 && u.mostlyWritten() }

// Resends reports whether the request paid the full price for most of a conversation of any size, which had been sent
// before with this many tokens. One that was compacted, or that is mostly new, is not sent again.
func (u Usage) Resends(before int64) bool {
	u = u.inputAsWritten()
	return u.mostlyWritten() && 2*(before-u.CacheRead) > u.CacheWrite && 4*u.Context() > 3*before
}

func (u Usage) mostlyWritten() bool { return 2*u.CacheWrite > u.Context() }

func (u Usage) inputAsWritten() Usage {
	return Usage{CacheWrite: u.CacheWrite + u.Input, CacheRead: u.CacheRead}
}

// Context is the size of the conversation that the request carried.
func (u Usage) Context() int64 { return u.Input + u.CacheWrite + u.CacheRead }

// Tokens is everything that the request processed.
func (u Usage) Tokens() int64 { return u.Context() + u.Output }
