package harness

// Manual is what the tables in docs/harnesses.md say of a harness, beyond what follows from its lacks.
type Manual struct {
	// Title is its name in a sentence.
	Title string
	// Page is its own page in docs/, if it has one.
	Page string
	// Asks and Parks replace the yes or no that follows from its lacks, where that holds only in part.
	Asks, Parks string
	// Stop says how a stop takes effect where there is no gate for requests.
	Stop string
	// Unreported names the rules for which its hooks report too little.
	Unreported []string
}
