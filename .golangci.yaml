version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - exhaustive
    - gocritic
    - gocyclo
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    errcheck:
      # These are closed after reading, or on the way out, where a failure changes nothing.
      exclude-functions:
        - (io.ReadCloser).Close
        - (net.Listener).Close
        - (*os.File).Close
        - (*github.com/gorilla/websocket.Conn).Close
    exhaustive:
      default-signifies-exhaustive: true
    gocyclo:
      min-complexity: 20
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # The stock activator's role reads Endpoints, and Knative publishes a revision through them.
      - linters: [staticcheck]
        text: 'SA1019: k8s.io/api/core/v1\.Endpoint'
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/swell/swell]
