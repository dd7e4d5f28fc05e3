package guard

import (
	"strings"
	"time"
)

// Give hands an order to every session. Each carries it out at its next event.
func (p *Pool) Give(o Order, now time.Time) {
	p.addOrder(o, now)
	if o.Verb == StopVerb {
		p.LastStop = Order{Serial: p.lastOrder(), Verb: StopVerb, At: now}
	} else if o.Verb == ResumeVerb && p.LastStop.Verb == StopVerb {
		p.LastStop.Verb = ResumeVerb
	}
}

func (p *Pool) addOrder(o Order, now time.Time) {
	o.Serial = max(p.lastOrder()+1, now.UnixMicro())
	forgotten := max(0, len(p.Orders)-ordersKept+1)
	p.Orders = append(p.Orders[forgotten:], o)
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
}

// followOrders carries out the pool's new orders. A stop is only for the loops that were alive.
func (d *decision) followOrders(opening bool) {
	s := d.session
	// A child must not refill its root's budget for an order that the root has long carried out.
	root := d.root
	d.root = d.original
	for _, o := range d.pool.Orders {
		wasAlive := !opening && (o.At.IsZero() || s.Opened.Before(o.At))
		if o.Serial > s.Order && (o.Verb != StopVerb || wasAlive) {
			d.carryOut(o)
		}
	}
	d.root = root
	s.Order = d.pool.lastOrder()
	if root != d.original && root.loop(mainLoop).Halted {
		s.loop(mainLoop).Halted = true
	}
}

func (d *decision) carryOut(o Order) {
	s := d.session
	d.verdict.Wake = true
	switch o.Verb {
	case StopVerb:
		s.Lifts = nil
		for _, loop := range s.Loops {
			loop.Halted = true
			if loop.Stop != nil {
				loop.Stop.Left = 0
			}
		}
		return
	case ResumeVerb:
		s.Lifts = nil
		s.FusedAt = time.Time{}
		s.RefusedStarts = nil
		s.forgetAnswers(func(a Answer) bool { return a.Choice == No })
	default:
		put(&s.Lifts, o.LiftGroup, o.Until)
		if o.LiftGroup != AllLimits {
			return
		}
	}
	for _, loop := range s.Loops {
		loop.Halted = false
	}
	d.personSpoke()
}

func (s *Session) lifted(group LiftGroup, now time.Time) bool {
	return group != NeverLifted && (now.Before(s.Lifts[group]) || now.Before(s.Lifts[AllLimits]))
}

// command carries out an order that was given inside the session.
func (d *decision) command() { d.obey(d.event.Text) }

func (d *decision) obey(args string) {
	o, err := ParseOrder(strings.Fields(args), d.now)
	byPerson := d.event.Origin == FromPerson || d.event.Origin == FromHeadless && d.session.Lineage.Depth == 0
	if err == nil && !byPerson && o.Verb != StopVerb {
		err = ErrNotAPerson
	}
	if err != nil {
		d.verdict.Action = Refuse
		d.verdict.Text = err.Error()
		return
	}
	d.carryOut(o)
	d.verdict.Text = o.Outcome("in this session", d.now)
	d.verdict.Records = append(d.verdict.Records, o.Record(d.event.Session, d.now))
}
