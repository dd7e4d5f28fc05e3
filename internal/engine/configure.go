package engine

import (
	"fmt"
	"os"
	"path/filepath"

	"agent-guard/internal/config"
	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
	"agent-guard/internal/sys/filelock"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/sys/textfile"
)

// Configure makes a change in the user's own file of settings, or in the file to which that is a link. The session
// is the one in which it was asked for, if any.
func (e *Engine) Configure(change config.Change, session string) error {
	path, err := config.UserFile()
	if err != nil {
		return err
	}
	// The lock only keeps two changes at once from losing one, so a state folder that cannot be used is no obstacle.
	unlock, err := filelock.New(filepath.Join(e.dir, "settings.lock"), store.LockTimeout).Acquire()
	if err == nil {
		defer unlock()
	} else if IsFrozen(err) {
		return err
	}
	target := Resolve(path)
	if err = os.MkdirAll(filepath.Dir(target), home.DirMode); err == nil {
		err = textfile.Edit(target, home.FileMode, change.Apply)
	}
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	verb := "set "
	if change.Removes {
		verb = "unset "
	}
	detail := verb + change.Key()
	e.record(guard.Record{Time: e.Now(), Session: guard.ShortID(session), What: guard.WhatOverride, Detail: detail})
	return nil
}
