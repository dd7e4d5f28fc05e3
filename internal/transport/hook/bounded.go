package hook

// AppendBounded appends to a list in a memo, and drops its oldest items so that at most limit are left. The event that
// would take an item out may never come, and a session may run for weeks.
func AppendBounded[T any](list []T, item T, limit int) []T {
	return append(list[max(0, len(list)-limit+1):], item)
}
