package kilo_test

import (
	"testing"

	"agent-guard/internal/harness/harnesstest"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func TestScripts(t *testing.T) { harnesstest.Run(t, "testdata") }
