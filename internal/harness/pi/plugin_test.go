package pi_test

import (
	"testing"

	"agent-guard/internal/transport/shim/shimtest"
)

func TestPlugin(t *testing.T) { shimtest.Run(t, "plugin/src", "plugin/test") }
