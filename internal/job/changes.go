package job

import (
	"cmp"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/tree"
)

// litter is what file browsers and test runners drop anywhere. Where git ignores it, it is no change.
var litter = []string{
	"**/.DS_Store", "**/Thumbs.db", "**/desktop.ini",
	"**/.coverage", "**/coverage.out", "**/.eslintcache", "**/*.tsbuildinfo",
	"**/__pycache__/**", "**/.pytest_cache/**", "**/.mypy_cache/**", "**/.ruff_cache/**", "**/node_modules/.cache/**",
}

// compare finds what changed in the work tree during the run. If it cannot, the report's Unknown says why.
func (l *Live) compare() (report tree.Report) {
	if l.formerRoot != "" {
		return tree.Report{Unknown: "the run worked in " + l.formerRoot + ", which is not this repository's path here"}
	}
	var err error
	if l.before == nil {
		l.before, err = tree.Load(l.snapshotFile())
	}
	if err == nil {
		report, err = l.before.Compare(l.exempt)
	}
	if err != nil {
		report.Unknown = err.Error()
	}
	report.Unknown = cmp.Or(report.Unknown, l.Place.Unknown)
	report.Changes = slices.DeleteFunc(report.Changes, l.isNoise)
	for i := range report.Changes {
		c := &report.Changes[i]
		if contains(l.Uncommitted, c.Path) || contains(l.Leftovers, c.Path) {
			// It was dirty at the start only because of the job's earlier runs.
			c.Committable = c.Committable || c.Mixed
			c.Mixed = false
			c.LostWork = false
		}
	}
	return report
}

func contains(sorted []string, path string) bool {
	_, found := slices.BinarySearch(sorted, path)
	return found
}

// isNoise reports whether a change concerns nobody. In the job's own worktree, what is ignored goes with the worktree.
func (l *Live) isNoise(c tree.Change) bool {
	if l.Spec.Branch == "" {
		return c.Ignored && scope.Matches(litter, c.Path, false) && l.WriteScope.Judge(c.Path) != scope.Protected
	}
	// Packages ship their authors' settings, which no harness reads from there.
	isDependency := func() bool { return scope.Matches([]string{"**/node_modules/**"}, c.Path, false) }
	return c.Ignored && (isDependency() || l.WriteScope.Judge(c.Path) != scope.Protected)
}

// trespass judges a change against the write scope.
func (l *Live) trespass(c tree.Change) scope.Trespass {
	if c.PulledIn || l.isExport(c.Path) {
		return ""
	}
	return l.WriteScope.Judge(c.Path)
}

// changeRow returns a change's row for the ledger.
func (l *Live) changeRow(c tree.Change, r *Run) ledger.Row {
	row := ledger.Row{
		Type: ledger.Change, Path: c.Path, How: c.How, Trespass: l.trespass(c),
		LostWork: c.LostWork, PulledIn: c.PulledIn,
	}
	refusedIt := func(v guard.Record) bool { return v.Path == c.Path && !v.Observed }
	row.Refused = row.Trespass != "" && slices.ContainsFunc(r.Verdicts, refusedIt)
	return row
}

// takeBackCommits undoes the agent's own commits on the job's branch if one of them leaves the scope, and reports
// whether it did. On any other branch a person may have committed too, so nothing is undone there.
func (l *Live) takeBackCommits(report tree.Report) bool {
	leavesScope := func(c tree.Change) bool { return c.Authored && l.trespass(c) != "" }
	onOwnBranch := l.Spec.Branch != "" && report.Branch == l.Spec.Branch
	if !onOwnBranch || report.ConfigChanged || !slices.ContainsFunc(report.Changes, leavesScope) {
		return false
	}
	err := l.Place.Uncommit(l.before.Head)
	if err != nil {
		l.w.Warn("the run's own commits could not be taken off its branch: %v", err)
	}
	return err == nil
}

// committedSizeLimit is the size above which GitHub refuses a file, and with it the whole branch.
const committedSizeLimit = 100 << 20

// choosePaths returns the changes to commit, and raises an alarm for those in scope that cannot be. It leaves out the
// changes of a crashed run: a person may have made them since.
func (l *Live) choosePaths(r *Run, report tree.Report, crashed bool) (paths []string) {
	if !l.Spec.Commit || crashed {
		return nil
	}
	var mixed, nested []string
	for _, c := range report.Changes {
		switch {
		case l.WriteScope.Judge(c.Path) != "":
		case c.Committable:
			paths = append(paths, c.Path)
		case c.Mixed:
			mixed = append(mixed, c.Path)
		case c.Nested:
			nested = append(nested, c.Path)
		}
	}
	oversized := tree.Oversized(l.Place, paths, committedSizeLimit)
	leftOut := func(paths []string, why string) {
		if len(paths) > 0 {
			r.alarm(LeftUncommitted, "the run's changes to %s are not committed: %s", someOf(paths), why)
		}
	}
	leftOut(mixed, "there were uncommitted changes there before the run")
	leftOut(nested, "that is inside a submodule or another repository")
	leftOut(oversized, "that is over 100 MiB")
	return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(oversized, path) })
}
