package guard

// PointsPerUSD is the rate that a decision about the session would use.
func PointsPerUSD(pool *Pool, s *Session, kind string) (rate float64, known bool) {
	return (&decision{pool: pool, session: s}).pointsPerUSD(kind)
}
