version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, lll, misspell, modernize, nilerr, revive, unconvert, unparam, usetesting]
  settings:
    depguard:
      rules:
        core-is-pure:
          files: ["**/internal/guard/**", "**/internal/words/*.go", "!$test"]
          list-mode: strict
          allow: [bytes$, cmp$, crypto/hmac$, crypto/sha256$, encoding/, errors$, fmt$, hash$, hash/fnv$, io$, maps$, math$, math/bits$, slices$, strconv$, strings$, time$, agent-guard/internal/guard/, agent-guard/internal/words$, agent-guard/internal/sys/jsonscan$, github.com/bmatcuk/doublestar/v4$, golang.org/x/text/unicode/norm$]
        harnesses-are-apart:
          # The list and the test kit name every harness, and a stage names its own.
          files:
            - "**/internal/harness/**"
            - "!**/internal/harness/all/*"
            - "!**/internal/harness/harnesstest/*"
            - "!**/internal/harness/*/drill/*"
            - "!$test"
          list-mode: lax
          allow:
            - agent-guard/internal/harness/hookjson$
            - agent-guard/internal/harness/install$
            - agent-guard/internal/harness/opencodebase$
            - agent-guard/internal/harness/tools$
            - agent-guard/internal/harness/transcript$
          deny:
            - { pkg: agent-guard/internal/harness/, desc: no harness imports another }
    forbidigo:
      forbid:
        - { pattern: '^time\.(Now|Since|Until|Sleep)$', msg: the core reads no clock }
  exclusions:
    rules:
      # The rule timelines read better without the package name.
      - { linters: [revive], path: internal/guard/.*_test\.go, text: dot-imports }
      - { linters: [forbidigo], path-except: internal/(guard|words)/ }
      # Tables of cases and recorded lines read better whole.
      - { linters: [lll], path: _test\.go }
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
