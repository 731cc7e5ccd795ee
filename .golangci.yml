version: "2"
run:
  build-tags: [apps, everything, softroce]
linters:
  default: standard
  enable: [errorlint, misspell, nolintlint, unconvert, wastedassign]
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
