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
        engine:
          files: ["**/sim/**", "!$test"]
          deny:
            - { pkg: github.com/etasim/etasim/ne, desc: the engine knows no model and no network }
            - { pkg: github.com/etasim/etasim/synapses, desc: the engine knows no model }
            - { pkg: github.com/etasim/etasim/plasticity, desc: the engine knows no model }
            - { pkg: github.com/etasim/etasim/modulators, desc: the engine knows no model }
        models:
          files: ["**/neurons/**", "**/synapses/**", "**/plasticity/**", "**/modulators/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/etasim/etasim/sim, github.com/etasim/etasim/internal/equations, github.com/etasim/etasim/internal/columns]
        lesions:
          files: ["**/lesions/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/etasim/etasim/sim, github.com/etasim/etasim/modulators]
    forbidigo:
      forbid:
        - { pattern: '^(fmt\.Print.*|os\.Exit|os\.Std(out|err))$', msg: only cmd prints or exits }
    staticcheck:
      dot-import-whitelist: [github.com/mmcloughlin/avo/build, github.com/mmcloughlin/avo/operand]
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: '^(cmd|bench|examples)/|_test\.go$', linters: [forbidigo] }
      # The generator is written in avo's own idiom.
      - { path: 'gen/', text: dot-imports, linters: [revive] }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/etasim/etasim]
