// Package serial starts the program on one processor, with a stack that is large enough for a hook. What a harness
// asks for is serial work, and waking further threads for it takes longer than the work.
//
// Both steps cost least while the heap is empty and the stack shallow. So this package imports only the runtime, and
// is initialised before the libraries are. Only main may import it, or tests would run serially too.
package serial

import "runtime"

var processors int

func init() {
	processors = runtime.GOMAXPROCS(1)
	growStack(0)
}

// End gives the program all its processors back.
func End() { runtime.GOMAXPROCS(processors) }

// growStack grows the stack in one step. At each step, the runtime must look up every function on it.
//
//go:noinline
func growStack(i int) byte {
	var frame [20 << 10]byte
	return frame[i]
}
