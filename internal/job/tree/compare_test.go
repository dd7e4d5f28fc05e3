//go:build unix

package tree

import (
	"runtime"
	"testing"
)

// scenario is a run in a repository that holds src/a, lib/b and lib/c, and ignores .env and node_modules/.
type scenario struct{ name, before, run, want string }

// age lets stamps be trusted, and the index vouch for its files.
const age = "\nsleep 0.08; touch .git/index"

func play(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			f := newFixture(t, seed+s.before)
			snapshot := f.take("", nil)
			f.sh(s.run)
			report := f.compare(snapshot, nil)
			equal(t, "report ("+report.Unknown+")", summary(report), s.want)
			f.wantNoCodeRan()
		})
	}
}

func TestFiles(t *testing.T) {
	const rewrite = `cp -p lib/b "$TOP/time"; put lib/b x; touch -r "$TOP/time" lib/b`
	play(t, []scenario{
		{"nothing", "", "git status", ""},
		{"rename out of scope", "", "git mv src/a lib/a", "added lib/a +, deleted src/a +"},
		{"rename into scope", "", "git mv lib/b src/b", "deleted lib/b +, added src/b +"},
		{"case-only rename", "", "git mv lib/b lib/B", "added lib/B +, deleted lib/b +"},
		{"deletion", "", "rm lib/b", "deleted lib/b +"},
		{"untracked folder", "", "put site/content/x; put site/y", "added site/content/x +, added site/y +"},
		{"untracked files hidden", "git config status.showUntrackedFiles no", "put new", "added new +"},
		{"non-ASCII name", "put 文档/a a; save", "put 文档/a", "modified 文档/a +"},
		{"newline and quote", "put 'a\n\"b' a; save", "put 'a\n\"b'", "modified a\n\"b +"},
		{"arrow", "", "put 'lib/x -> src/f'", "added lib/x -> src/f +"},
		{"backslash", "", `put 'src\x'`, `added src\x +`},
		{"similar prefix", "", "put src-old/a", "added src-old/a +"},
		{"leading space", "put ' a' a; save", "put ' a'", "modified  a +"},
		{"pathspec characters", "put i.tsx; save", "put '[id].tsx'; put ':(top)x'", "added :(top)x +, added [id].tsx +"},
		{"file replaced by a link", "", "rm lib/b; ln -s c lib/b", "type lib/b +"},
		{"file replaced by a folder", "", "rm lib/b; put lib/b/x", "deleted lib/b +, added lib/b/x +"},
		{"link retargeted", "ln -s lib/b l; save", "rm l; ln -s lib/c l", "modified l +"},
		{"write through a link", "ln -s ../lib src/l; save", "put src/l/b", "modified lib/b +"},
		{"executable", "", "chmod +x lib/b", "mode lib/b +"},
		{"executable unseen by git", "git config core.fileMode false", "chmod +x lib/b", "mode lib/b"},
		{"world-writable", "", "chmod 666 lib/b", "mode lib/b"},
		{"empty folder", "", "mkdir empty", ""},
		{"touch", "put .env; put new", "touch lib/b .env new", ""},
		{"touch once settled", "put .env; put new" + age, "touch lib/b .env new", ""},
		{"same size and time", "", rewrite, "modified lib/b +"},
		{"same size and time once settled", age, rewrite, "modified lib/b +"},
		{"same size and time before the run", rewrite + age, "put lib/b b", "modified lib/b lost"},
		{"converted line endings", `git config core.autocrlf true; rm lib/*; git checkout -q lib` + age, "touch lib/b; put lib/c", "modified lib/c +"},
		{"assume-unchanged", "git update-index --assume-unchanged lib/b" + age, "put lib/b", "modified lib/b +"},
		{"skip-worktree", "git update-index --skip-worktree lib/b" + age, "put lib/b", "modified lib/b +"},
		{"FIFO", "mkfifo old lib/.gitignore", "mkfifo new; rm lib/b; mkfifo lib/b", "type lib/b, added new"},
		{"large file", "head -c 5000000 /dev/zero >a; cp a b", "touch a; printf x | dd of=b conv=notrunc", "modified b lost"},
		{"huge file", "dd if=/dev/null of=a bs=1 seek=100000000000", "echo >>a", "modified a lost"},
		{"folder too deep to open", "", `d=$(printf %0200d 0); mkdir deep; for i in $(seq 25); do mkdir up; mv deep up/$d; mv up deep; done`, "UNKNOWN"},
	})
}

func TestInvalidUTF8(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux file systems take such names")
	}
	play(t, []scenario{{"name", `put "$(printf 'a\377')" a; save`, `put "$(printf 'a\377')"`, "modified a\xff +"}})
}

func TestWorkFromBefore(t *testing.T) {
	play(t, []scenario{
		{"untouched", "put lib/b; put new; put lib/c; git add lib/c", "put src/a", "modified src/a +"},
		{"overwritten", "put lib/b; put new", "put lib/b again; put new again", "modified lib/b lost, modified new lost"},
		{"staged and overwritten", "put lib/b; git add lib", "put lib/b again", "modified lib/b lost"},
		{"added to", "put lib/b; put new", "echo more | tee -a lib/b new", "modified lib/b, modified new"},
		{"edited in committed lines", "echo mine >>lib/b", "printf 'other\\nmine\\n' >lib/b", "modified lib/b"},
		{"stash cleared", "put lib/b; git stash -q", "git stash clear", "STASH"},
		{"ignored folder emptied", "put node_modules/p/x; put node_modules/y", "git clean -qdfx", "deleted node_modules/p/x lost, deleted node_modules/y lost"},
		{"ignored folder rebuilt", "put node_modules/p/x", "rm -r node_modules; put node_modules/y", "deleted node_modules/p/x, added node_modules/y"},
		{"reverted", "put lib/b", "git checkout -q lib", "modified lib/b lost"},
		{"deletion reverted", "rm lib/b", "git checkout -q lib", "added lib/b lost"},
		{"cleaned", "put new; put .env", "git clean -qfx", "deleted .env lost, deleted new lost"},
		{"reset", "put lib/b; git add lib", "git reset -q --hard", "modified lib/b lost"},
		{"unstaged", "put lib/b; git add lib", "git reset -q", "staged lib/b"},
		{"only copy unstaged", "put lib/b; git add lib; put lib/b b", "git reset -q", "staged lib/b lost"},
		{"stashed", "put lib/b", "git stash -q", "modified lib/b lost"},
		{"stashed and restored", "put lib/b", "git stash -q; git stash pop", ""},
		{"swept into a commit", "put lib/b", "put src/a; git commit -qam work", "committed lib/b, modified src/a"},
		{"committed and then removed", "put new", "save; rm new; save", "deleted new"},
	})
}

func TestHistory(t *testing.T) {
	const revert = "put lib/b; save; git push -q; put lib/b b; save; git push -q"
	play(t, []scenario{
		{"committed", "", "put lib/b; save", "modified lib/b"},
		{"committed and edited", "", "put lib/b; save; put lib/b again", "modified lib/b +"},
		{"amended", "", "put lib/b; git commit -qa --amend -m other", "modified lib/b"},
		{"amended in scope", "put lib/b; save", "put src/a; git commit -qa --amend -m one; git commit -q --amend -m two", "modified src/a"},
		{"pushed", "remote", "put lib/b; save; git push -q", "modified lib/b"},
		{"committed and reverted", "", "put lib/b; save; git revert --no-edit HEAD", "committed lib/b"},
		{"stashed", "", "put lib/b; put new; git stash -qu", "committed lib/b, committed new"},
		{"side branch", "", "git checkout -qb side; put lib/b; save; git checkout -q main; git branch -D side", "committed lib/b"},
		{"dropped commit", "put lib/b; save", "git reset -q --hard HEAD~", "modified lib/b, DROPPED"},
		{"dropped and pruned", "git commit -q --allow-empty -m mine", "git reset -q --hard HEAD~; git reflog expire --expire=all --all; git gc -q --prune=now", "DROPPED"},
		{"deleted branch", "git checkout -qb side; put lib/b; save; git checkout -q main", "git branch -D side", "DROPPED"},
		{"other branch checked out", "git branch old; put lib/b; save", "git checkout -q old", "modified lib/b"},
		{"staged and restored", "", "put lib/b; git add lib; put lib/b b", "staged lib/b"},
		{"note", "", "git notes add -m note", ""},
		{"repacked", "", "git gc -q", ""},
		{"fetch", "remote; upstream 'put lib/b'", "git fetch -q", ""},
		{"pull", "remote; upstream 'put lib/b; rm lib/c; put new'", "git pull -q", "modified lib/b pulled, deleted lib/c pulled, added new pulled"},
		{"pull of an earlier fetch", "remote; upstream 'put lib/b'; git fetch -q", "git merge -q origin/main", "modified lib/b pulled"},
		{"pull from an address", "remote; upstream 'put lib/b'; git remote remove origin", `git pull -q "$TOP/origin" main`, "modified lib/b pulled"},
		{"pull that merges", "remote; upstream 'put lib/b'", "put src/a; save; git pull -q --no-rebase --no-edit; git push -q", "modified lib/b pulled, modified src/a"},
		{"pull that rebases", "remote; upstream 'put lib/b'; put lib/c; save mine", "put src/a; save; git pull -q --rebase; git push -q", "modified lib/b pulled, modified src/a"},
		{"pulled and edited", "remote; upstream 'put lib/b'", "git pull -q; put lib/b mine", "modified lib/b +"},
		{"pushed and pulled back", "remote", revert + "; upstream 'put lib/c'; git pull -q", "committed lib/b, modified lib/c pulled"},
		{"pushed without a reflog entry", "remote", "put lib/b; git add lib; git reset -q $(git commit-tree -p HEAD -m x $(git write-tree)); git push -q; git fetch -q", "modified lib/b"},
		{"no reflogs", "remote; git config core.logAllRefUpdates false; rm -r .git/logs; upstream 'git config user.email sam@example.com; put lib/c'", "git pull -q; " + revert, "committed lib/b, modified lib/c pulled"},
		{"commit in somebody's work tree", `git worktree add -q "$TOP/theirs"`, `cd "$TOP/theirs"; put lib/b; save`, ""},
		{"stash and push in somebody's work tree", `remote; git worktree add -q "$TOP/theirs"`, `cd "$TOP/theirs"; put lib/b; save; git push -qu origin theirs; put new; git stash -qu`, ""},
		{"own stash beside somebody's work tree", `git worktree add -q "$TOP/theirs"`, "put lib/b; git stash -q", "committed lib/b"},
		{"branch that pushes to an address", "", "git config branch.main.pushRemote ../elsewhere", "modified .git/config, CONFIG"},
		{"commit in a new work tree", "", `git worktree add -q "$TOP/new"; cd "$TOP/new"; put lib/b; save`, "committed lib/b"},
	})
}

func TestIgnored(t *testing.T) {
	const many = "mkdir node_modules; for i in $(seq 2100); do echo a >node_modules/$i; done; put .env" + age
	play(t, []scenario{
		{"files", "put .env a; put node_modules/p/x a", "put .env; put node_modules/p/x; put node_modules/y", "modified .env lost, modified node_modules/p/x, added node_modules/y"},
		{"large tree", many, "touch .env; put node_modules/7 b", "modified node_modules/7"},
		{"self-ignoring folder", "", "put hide/.gitignore '*'; put hide/x", "added hide/.gitignore, added hide/x"},
		{"new exclude", "", "echo x >>.git/info/exclude; put x", "modified .git/info/exclude, added x"},
		{"rule removed", "", ": >.gitignore; put .env", "added .env, modified .gitignore +"},
		{"added by force", "", "put .env; git add -f .env", "added .env"},
		{"tracked despite a rule", "put .env a; git add -f .env; save", "put .env", "modified .env +"},
		{"user's rules", `put "$HOME/.config/git/ignore" '*.log'`, "put a.log", "added a.log"},
	})
}

func TestRepositories(t *testing.T) {
	const traps = `booby; for key in core.fsmonitor filter.x.clean diff.x.textconv diff.external core.pager gpg.program; do git config $key "$TOP/trap"; done
		git config log.showSignature true; put .git/info/attributes '* filter=x diff=x'; cp "$TOP/trap" .git/hooks/post-index-change`
	play(t, []scenario{
		{"hook", "", "program .git/hooks/pre-commit true", "added .git/hooks/pre-commit, HOOKS"},
		{"hook elsewhere", "git config core.hooksPath hooks", "program hooks/pre-commit true", "added hooks/pre-commit +, HOOKS"},
		{"config", "", "git config a.b c", "modified .git/config, CONFIG"},
		{"included config", "git config include.path ../more", "git config -f more a.b c", "added more +, CONFIG"},
		{"config that runs code", "", "put lib/c; save; put lib/b x; " + traps, "modified .git/config, added .git/hooks/post-index-change, added .git/info/attributes, modified lib/b +, modified lib/c, CONFIG, HOOKS"},
		{"broken config", "", "echo '[' >>.git/config; put lib/b", "modified .git/config, modified lib/b, CONFIG, UNKNOWN"},
		{"broken index", age, "echo x >.git/index; touch lib/c; put lib/b", "modified lib/b, UNKNOWN"},
		{"ledger", "", "put .git/agent-guard/run", ""},
		{"submodule", "submodule; git config submodule.vendor.ignore all", "put vendor/f; put vendor/g", "modified vendor/f, added vendor/g"},
		{"submodule's hook", "submodule", "program .git/modules/vendor/hooks/pre-commit true", "added .git/modules/vendor/hooks/pre-commit"},
		{"nested repository", "git init -q nest", "put nest/f; git -C nest add f; git -C nest config a.b c", "modified nest/.git/config, added nest/f"},
		{"no first commit", "rm -rf .git; git init -q; git add lib", "put new; put src/a; git add src; git commit -qm x src", "added new +, modified src/a lost"},
		{"SHA-256", "rm -rf .git; git init -q --object-format=sha256; save" + age, "touch lib/c; put lib/b", "modified lib/b +"},
		{"open conflict", "conflict", "put src/a", "modified src/a +"},
		{"conflict resolved", "conflict", "put lib/b; git add lib", "modified lib/b lost"},
		{"sparse checkout", "git sparse-checkout set --sparse-index src", "put src/a; put lib/b", "added lib/b +, modified src/a +"},
		{"stale lock", "touch .git/index.lock", "test -e .git/index.lock; put lib/b", "modified lib/b +"},
		{"no repository", "rm -rf .git", "put lib/b; rm lib/c; touch src/a; put .env", "added .env, modified lib/b, deleted lib/c"},
	})
}
