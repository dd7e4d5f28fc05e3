// Package adaptertest has no code. Its tests hold every hook adapter and transcript reader to the same promises, on
// made-up sessions. Package harnesstest plays recorded ones.
package adaptertest
