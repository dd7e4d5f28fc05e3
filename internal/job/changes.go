package job

import (
	"cmp"
	"fmt"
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
	if l.neverStarted {
		return tree.Report{}
	}
	if l.formerRoot != "" {
		return tree.Report{Unknown: "the run worked in " + l.formerRoot + ", which is not this repository's path here"}
	}
	var err error
	if l.before == nil {
		if !exists(l.snapshotFile()) {
			return tree.Report{Unknown: "there is no record of the work tree as it was at the run's start"}
		}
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
	l.tidied = l.findTidied(report)
	for i := range report.Changes {
		c := &report.Changes[i]
		isLeftover := contains(l.Leftovers, c.Path)
		if isLeftover && l.Spec.Branch != "" {
			// It is the job's own, but what kept it from the branch may still hold.
			c.LostWork = false
		}
		if contains(l.Uncommitted, c.Path) || isLeftover && l.Spec.Branch == "" {
			// It was dirty at the start only because of the job's earlier runs.
			c.Committable = c.Committable || c.Mixed
			c.Mixed = false
			c.LostWork = false
		}
		if c.Adopted && l.isCopy(c.Path) {
			// The user's own file is untouched.
			c.LostWork = false
		}
	}
	return report
}

// findTidied returns the leftovers in the job's own worktree that no longer differ from its branch.
func (l *Live) findTidied(report tree.Report) map[string]bool {
	// Asking git may run filters, which must not be the run's own.
	if l.Spec.Branch == "" || report.ConfigChanged {
		return nil
	}
	tidied := map[string]bool{}
	for _, c := range report.Changes {
		if contains(l.Leftovers, c.Path) && !c.Authored && l.WriteScope.Judge(c.Path) != scope.Protected {
			tidied[c.Path] = true
		}
	}
	if len(tidied) == 0 {
		return nil
	}
	dirty, err := l.Place.Dirty()
	if err != nil {
		return nil
	}
	for _, path := range dirty {
		delete(tidied, path)
	}
	return tidied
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
	if c.PulledIn || l.isExport(c.Path) || l.tidied[c.Path] {
		return ""
	}
	trespass := l.WriteScope.Judge(c.Path)
	// The job's branch may no longer ignore what the user's work tree does.
	if trespass == "" && c.Adopted && (c.WasIgnored || l.isCopy(c.Path)) {
		return scope.Private
	}
	return trespass
}

// isCopy reports whether the job's worktree got a path from the user's work tree.
func (l *Live) isCopy(path string) bool {
	return l.Spec.Branch != "" && scope.Matches(l.Spec.Copy, path, false)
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
func (l *Live) takeBackCommits(r *Run, report tree.Report) bool {
	stray := slices.IndexFunc(report.Changes, func(c tree.Change) bool { return c.Authored && l.trespass(c) != "" })
	if stray < 0 {
		return false
	}
	onOwnBranch := l.Spec.Branch != "" && report.Branch == l.Spec.Branch && report.Head != l.before.Head
	if !onOwnBranch || report.ConfigChanged {
		r.Warnings = append(r.Warnings, fmt.Sprintf("a commit or stash of the run's own holds %q, and was not undone; "+
			"look at it before you push", report.Changes[stray].Path))
		return false
	}
	if err := l.Place.Uncommit(l.before.Head); err != nil {
		l.w.Warn("the run's own commits could not be taken off its branch: %v", err)
		return false
	}
	r.Warnings = append(r.Warnings, "the run's own commits left the scope, so they were taken off its branch")
	return true
}

// committedSizeLimit is the size above which GitHub refuses a file, and with it the whole branch.
const committedSizeLimit = 100 << 20

// choosePaths returns the changes to commit, and raises an alarm for those in scope that cannot be. It leaves out the
// changes of a crashed run: a person may have made them since.
func (l *Live) choosePaths(r *Run, report tree.Report, crashed bool) (paths []string) {
	if !l.Spec.Commit || crashed {
		return nil
	}
	var mixed, nested, copies []string
	for _, c := range report.Changes {
		switch {
		case l.WriteScope.Judge(c.Path) != "" || l.trespass(c) != "":
		case c.Committable:
			paths = append(paths, c.Path)
		case c.Mixed:
			mixed = append(mixed, c.Path)
		case c.Nested:
			nested = append(nested, c.Path)
		case c.CopiesIgnored:
			copies = append(copies, c.Path)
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
	leftOut(copies, "that is a copy of a file that git ignores")
	leftOut(oversized, "that is over 100 MiB")
	return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(oversized, path) })
}
