version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: superfluous-else
        - name: receiver-naming
        - name: error-return
        - name: unreachable-code
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Most AI apps and servers still use these, and a proxy must pass them on.
      - linters: [staticcheck]
        text: "SA1019: .*the (roots|sampling) feature is deprecated"

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
