# Where `make install` puts the binary: a folder that is usually on the PATH and needs no sudo.
BINDIR ?= $(if $(filter 0,$(shell id -u)),/usr/local/bin,$(HOME)/.local/bin)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# The version of the packages. It is worked out once, as it may hold the time.
RELEASE ?= $(eval RELEASE := $(shell scripts/version))$(RELEASE)
MARKETPLACE ?= dist/marketplace
# The marketplace's binaries, as its launcher names them. Windows has no sh to run that.
MARKETPLACE_PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
# $(call BUILD,VERSION,FILE)
BUILD = go build -trimpath -ldflags '-s -w -X agent-guard/internal/cli.version=$(1)' -o $(2) ./cmd/agent-guard
GORELEASER ?= $$(scripts/tool goreleaser)
MOD := internal/harness/claudecode/mod
# The TypeScript and JavaScript that is checked with Node's types.
NODE_PROJECTS := internal/transport/shim $(wildcard internal/harness/*/plugin) packaging/npm
# The folders of the harnesses.
HARNESSES := $(patsubst internal/harness/%/drill,%,$(wildcard internal/harness/*/drill))
# The tests that need a harness other than Claude Code. The name of a harness's own test begins with its folder's.
OTHER_NAMES := $(shell echo $(filter-out claudecode,$(HARNESSES)) | tr ' ' '|')
OTHERS := ^Test(SuiteInOthers|(?i:$(OTHER_NAMES))s?[A-Z]|HomeWith|Mangled|WhatTheReleased)
# The tests of races and kills, where one failure is a fault. A test's name is all that keeps it from a second try.
ONCE := ^Test.*(Racing|Killed|Soak)
# A real client's timing is not ours, so up to three of its tests get a second try, which is printed.
IN_CLIENTS = "$$(scripts/tool gotestsum)" --format standard-quiet --rerun-fails=1 --rerun-fails-max-failures=3 --packages ./e2e -- -count=1 -timeout 60m
# The packages of which tests without a client must cover 70%: each harness's adapter, and the hook runner.
COVERED = $(shell go list $(HARNESSES:%=./internal/harness/%) ./internal/transport/hook | paste -sd, -)
# A test of one thread and huge lines, which would take minutes under the race detector.
HUGE := ^TestEventsUpTo64MiB

export CGO_ENABLED := 0

.PHONY: build install uninstall demo marketplace dist test cover record test-harnesses test-packages lint bench docs prices picture soak

build:
	$(call BUILD,$(VERSION),bin/agent-guard)

# The binary is moved into place, so that a live session never finds half of one.
install: build
	mkdir -p '$(BINDIR)'
	cp bin/agent-guard '$(BINDIR)/.agent-guard.new'
	mv -f '$(BINDIR)/.agent-guard.new' '$(BINDIR)/agent-guard'
	'$(BINDIR)/agent-guard' install claude-code
	@command -v agent-guard >/dev/null || echo 'The guard works now. To run its commands, add $(BINDIR) to your PATH.'

uninstall:
	'$(BINDIR)/agent-guard' uninstall
	rm '$(BINDIR)/agent-guard'

demo: build
	bin/agent-guard drill --client "$$(command -v claude || scripts/tool claude)"

# A marketplace for Claude Code, which can be added as a folder or pushed as a git repository.
marketplace:
	for platform in $(MARKETPLACE_PLATFORMS); do GOOS=$${platform%-*} GOARCH=$${platform#*-} \
		$(call BUILD,$(RELEASE),'$(MARKETPLACE)'/plugin/libexec/$$platform/agent-guard) || exit; done
	packaging/marketplace/pack '$(MARKETPLACE)' '$(RELEASE)'

# Leaves archives, .debs, npm tarballs and the marketplace in dist/. A snapshot publishes nothing. The marketplace's
# binaries come from Go's cache, which goreleaser has just filled.
dist:
	RELEASE='$(RELEASE)' "$(GORELEASER)" release --snapshot --clean
	$(MAKE) marketplace RELEASE='$(RELEASE)'
	node packaging/npm/pack.js

# The end-to-end tests fetch the clients and tmux through scripts/tool. They mostly wait, so several run at once.
test: cover
	go test -count=1 -timeout 30m -run '$(ONCE)' ./e2e
	$(IN_CLIENTS) -parallel 4 -skip '$(OTHERS)|$(ONCE)'

test-harnesses:
	$(IN_CLIENTS) -parallel 3 -run '$(OTHERS)' -skip '$(ONCE)'

# The tests that need no client. The race detector needs a C compiler, and would sleep a second at each process's exit.
cover:
	mkdir -p bin
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -count=1 -race -skip '$(HUGE)' \
		-coverpkg $(COVERED) -coverprofile bin/cover.out ./cmd/... ./internal/...
	go test -count=1 -run '$(HUGE)' ./internal/transport/bridge
	scripts/cover bin/cover.out

# Records the adapters' scripts again in the real clients. ONLY=codex or ONLY=codex/queue chooses some, and GUARD the
# binary whose answers they hold.
GUARD ?= $(CURDIR)/bin/agent-guard
record: build
	go test -count=1 -tags record -timeout 30m -parallel 2 -run 'TestRecord/$(ONLY)' ./e2e/record -guard '$(GUARD)'

test-packages: dist
	go test -count=1 -tags packages -run '^TestPackage' ./e2e

lint:
	"$$(scripts/tool golangci-lint)" run --build-tags packages,record
	ln -sf "$$(scripts/tool mod-types)" $(MOD)/claude-code.d.ts
	"$$(scripts/tool tsc)" --project $(MOD)
	for project in $(NODE_PROJECTS); do \
		"$$(scripts/tool tsc)" --project $$project --typeRoots "$$(scripts/tool node-types)" || exit; done
	"$$(scripts/tool oxlint)" --deny-warnings $(MOD)/hooks $(NODE_PROJECTS)
	! grep -rnE --include '*.ts' --include '*.js' '.{121}' $(MOD)/hooks $(NODE_PROJECTS)
	"$$(scripts/tool shellcheck)" scripts/* .ci/run packaging/marketplace/pack packaging/marketplace/files/plugin/bin/*
	GOOS=darwin go vet ./cmd/... ./internal/...
	GOOS=windows go vet ./cmd/... ./internal/...

bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 60m ./e2e ./internal/job/tree

# Rewrites the tables in docs/ that come from the code.
docs:
	go test ./internal/cli -run TestReferenceTables -update

# Rewrites the price list from the source that scripts/tool pins.
prices:
	mkdir -p bin
	go run ./internal/price/generate "$$(scripts/tool genai-prices)" >bin/list.txt
	mv bin/list.txt internal/price/list.go

# Records the README's animation again, in the real client.
picture:
	PICTURE=$(CURDIR)/docs/demo.svg go test -count=1 -run TestPictureOfAPricedTask ./e2e

soak:
	SOAK_EVENTS=1000000 go test -count=1 -v -timeout 60m -run TestSoak ./e2e
