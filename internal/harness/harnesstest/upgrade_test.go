package harnesstest

import "testing"

func TestMain(m *testing.M) { Main(m) }

func TestSessionsOfTheReleasedBinaryGoOn(t *testing.T) { Run(t, samplesDir+"/1/mid-session") }
