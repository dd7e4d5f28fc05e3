package shim_test

import (
	"testing"

	"agent-guard/internal/transport/shim/shimtest"
)

func TestClient(t *testing.T) { shimtest.Run(t, "test") }
