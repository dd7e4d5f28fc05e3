# `make dist` runs this, and then packs the binaries for npm. Nothing is published.
version: 2
project_name: agent-guard

before:
  hooks:
    - go run -trimpath ./packaging/extras bin/extras

builds:
  - main: ./cmd/agent-guard
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X agent-guard/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

snapshot:
  version_template: "{{ .Env.RELEASE }}"

archives:
  - format_overrides:
      - { goos: windows, formats: [zip] }
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*
      - { src: bin/extras/agent-guard.1.gz, dst: man, strip_parent: true }
      - { src: bin/extras/*sh, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    maintainer: The agent-guard authors
    license: MIT
    section: devel
    description: |-
      stops a coding agent's runaway spend before it happens
      It holds back fan-outs, ends loops that go nowhere and keeps unattended work
      to a budget. Each user turns it on with "agent-guard install".
    contents:
      - { src: bin/extras/agent-guard.1.gz, dst: /usr/share/man/man1/agent-guard.1.gz }
      - { src: bin/extras/agent-guard.bash, dst: /usr/share/bash-completion/completions/agent-guard }
      - { src: bin/extras/agent-guard.zsh, dst: /usr/share/zsh/vendor-completions/_agent-guard }
      - { src: bin/extras/agent-guard.fish, dst: /usr/share/fish/vendor_completions.d/agent-guard.fish }
      - { src: LICENSE, dst: /usr/share/doc/agent-guard/copyright }
      - { src: README.md, dst: /usr/share/doc/agent-guard/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/agent-guard/CHANGELOG.md }
      - { src: docs/*, dst: /usr/share/doc/agent-guard/docs }

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true
