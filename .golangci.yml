version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        # Each layer imports only those below it. docs/architecture.md draws them.
        foundations:
          files: ["${base-path}/internal/**", "!${base-path}/internal/testkit/**", "!$test"]
          list-mode: lax
          allow: [github.com/etasim/etasim/internal, github.com/etasim/etasim/sim]
          deny:
            - { pkg: github.com/etasim/etasim/, desc: the foundations know no model and no network }
        engine:
          files: ["${base-path}/sim/**", "!$test"]
          list-mode: lax
          allow: [github.com/etasim/etasim/internal, github.com/etasim/etasim/sim/tensor, github.com/etasim/etasim/sim/units, github.com/etasim/etasim/sim$]
          deny:
            - { pkg: github.com/etasim/etasim/, desc: "the engine knows no model, no network and no label" }
        models:
          files: ["${base-path}/neurons/**", "${base-path}/synapses/**", "${base-path}/plasticity/**", "${base-path}/modulators/**", "!$test"]
          list-mode: lax
          allow: [github.com/etasim/etasim/sim, github.com/etasim/etasim/internal]
          deny:
            - { pkg: github.com/etasim/etasim/, desc: models meet only through sim }
        lesions:
          files: ["${base-path}/lesions/**", "!$test"]
          list-mode: lax
          allow: [github.com/etasim/etasim/sim, github.com/etasim/etasim/modulators]
          deny:
            - { pkg: github.com/etasim/etasim/, desc: a lesion is a disruption and knows no other model }
        networks:
          files: ["${base-path}/networks/*.go", "${base-path}/networks/data/**", "${base-path}/networks/sequences/**", "${base-path}/recorders/**", "!$test"]
          deny:
            - { pkg: github.com/etasim/etasim/networks/experiment, desc: a network does not know the task that drives it }
        library:
          files: ["$all", "!${base-path}/cmd/**", "!${base-path}/bench/**", "!${base-path}/examples/**", "!$test"]
          deny:
            - { pkg: github.com/etasim/etasim/cmd, desc: nothing below the command line knows of it }
        findings:
          files: ["${base-path}/cmd/internal/analysis/**", "${base-path}/cmd/internal/responses/**", "${base-path}/cmd/internal/verdict/**", "${base-path}/cmd/internal/figure/**", "!$test"]
          deny:
            - { pkg: github.com/etasim/etasim/cmd/internal/run, desc: measures know no runner and no run folder }
            - { pkg: github.com/etasim/etasim/cmd/internal/report, desc: measures know no report }
    forbidigo:
      forbid:
        - { pattern: '^(fmt\.Print.*|os\.Exit|os\.Std(out|err))$', msg: only cmd prints or exits }
    staticcheck:
      dot-import-whitelist: [github.com/mmcloughlin/avo/build, github.com/mmcloughlin/avo/operand]
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: '^(cmd/[^/]+\.go|cmd/internal/(reference|notices/gen)/|bench/|examples/)|_test\.go$', linters: [forbidigo] }
      # The generator is written in avo's own idiom.
      - { path: 'gen/', text: dot-imports, linters: [revive] }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/etasim/etasim]
