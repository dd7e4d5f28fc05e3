package guard

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Give hands an order to every session. Each carries it out at its next event.
// A resume also frees the slots of processes that cannot be seen. An agent that still runs takes its slot again.
func (p *Pool) Give(o Order, machine Machine, now time.Time) {
	p.addOrder(o, now)
	if o.Verb == ResumeVerb {
		p.release(func(slot Slot) bool { return machine.Liveness(slot.Owner) == Unknown })
	}
	if o.Verb == StopVerb {
		p.LastStop = Order{Serial: p.lastOrder(), Verb: StopVerb, At: now}
	} else if o.Verb == ResumeVerb && p.LastStop.Verb == StopVerb {
		p.LastStop.Verb = ResumeVerb
	}
}

func (p *Pool) addOrder(o Order, now time.Time) {
	o.Serial = max(p.lastOrder()+1, now.UnixMicro())
	p.Orders = appendLatest(p.Orders, o, ordersKept)
}

func (p *Pool) lastOrder() int64 {
	if len(p.Orders) == 0 {
		return 0
	}
	return p.Orders[len(p.Orders)-1].Serial
}

// Give carries out an order in one session, from outside it.
func (s State) Give(policy *Policy, o Order, now time.Time) {
	d := s.outside(policy, now)
	d.followOrders(false)
	d.carryOut(o)
	d.carryOutShared(o, &d.root.Budget)
}

// followOrders carries out the pool's new orders. A stop is only for the loops that were alive.
func (d *decision) followOrders(opening bool) {
	s := d.session
	for _, o := range d.pool.Orders {
		wasAlive := !opening && (o.At.IsZero() || s.Opened.Before(o.At))
		if o.Serial <= s.Order || o.Verb == StopVerb && !wasAlive {
			continue
		}
		d.carryOut(o)
		// An order refills a budget once: not again for each fork, and not for a child, whose root has had it.
		if o.Serial > d.original.SharedOrder {
			d.original.SharedOrder = o.Serial
			d.carryOutShared(o, &d.original.Budget)
		}
	}
	s.Order = d.pool.lastOrder()
	if above := cmp.Or(d.top, d.root); d.root != d.original && above.loop(mainLoop).Halted {
		s.loop(mainLoop).Halted = true
	}
}

// carryOut does what an order means for the session's own loops and lifts.
func (d *decision) carryOut(o Order) {
	s := d.session
	d.verdict.Wake = true
	switch o.Verb {
	case StopVerb:
		s.Lifts = nil
		s.Task.Approval = nil
		for _, loop := range s.Loops {
			loop.halt()
		}
	case PriorityVerb:
		s.Ranking.Ordered = o.Priority
	case ResumeVerb:
		s.Lifts = nil
		s.forgetAnswers(func(a Answer) bool { return a.Choice == No })
	default:
		put(&s.Lifts, o.LiftGroup, o.Until)
	}
	if o.restarts() {
		for _, loop := range s.Loops {
			loop.Halted = false
		}
		s.clearStops()
		d.forgetStopAlerts()
	}
}

// carryOutShared does what an order means for the fuse and the budget, which a session shares with its forks.
func (d *decision) carryOutShared(o Order, budget *Budget) {
	if o.Verb == ResumeVerb {
		d.original.mendFuse()
	}
	if o.restarts() {
		*budget = Budget{}
	}
}

// restarts reports whether the order ends stops and refills the budget, as a person's prompt does.
func (o Order) restarts() bool { return o.Verb == ResumeVerb || o.Lifts() && o.LiftGroup == AllLimits }

func (s *Session) lifted(group LiftGroup, now time.Time) bool {
	return group != NeverLifted && (now.Before(s.Lifts[group]) || now.Before(s.Lifts[AllLimits]))
}

// command carries out an order that was given inside the session.
func (d *decision) command() { d.obey(d.event.Text) }

func (d *decision) obey(args string) {
	o, err := ParseOrder(strings.Fields(args), d.now)
	if err != nil {
		err = fmt.Errorf("%w, which covers this session", err)
	}
	byPerson := d.event.Origin == FromPerson || d.event.Origin == FromHeadless && d.session.Lineage.Depth == 0
	if err == nil && !byPerson && o.NeedsPerson() {
		err = ErrNotAPerson
	}
	if err != nil {
		d.verdict.Action = Refuse
		d.verdict.Text = err.Error()
		return
	}
	d.carryOut(o)
	d.carryOutShared(o, &d.root.Budget)
	d.verdict.Text = o.Outcome("in this session", d.now) + o.Correction("/agent-guard stop")
	d.verdict.Records = append(d.verdict.Records, o.Record(d.event.Session, d.now))
}
