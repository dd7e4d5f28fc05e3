package guard

// personSpoke begins a new task: what was counted, refused or stopped until now holds no longer.
func (d *decision) personSpoke() {
	d.refillBudget()
	d.session.clearStops()
}
