module dunlin

go 1.26.0

require (
	github.com/agnivade/levenshtein v1.2.2
	github.com/google/pprof v0.0.0-20261207092506-5fc685c84086
	github.com/google/shlex v0.0.0-20191202100458-e7afc7fbc510
	github.com/ianlancetaylor/demangle v0.0.0-20260724033716-83e58baca724
	github.com/stretchr/testify v1.12.1
	github.com/tidwall/btree v1.8.1
	github.com/x448/float16 v0.8.4
	golang.org/x/sys v0.50.0
	golang.org/x/text v0.45.0
	k8s.io/utils v0.0.0-20261209134722-0fdc4ec4e9cd
	modernc.org/cc/v4 v4.36.0
	pgregory.net/rapid v1.3.0
)

require (
	github.com/remyoudompheng/bigfft v0.0.0-20230129092748-24d4a6f8daec // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	modernc.org/mathutil v1.7.1 // indirect
	modernc.org/opt v0.2.0 // indirect
	modernc.org/sortutil v1.2.1 // indirect
	modernc.org/strutil v1.2.1 // indirect
	modernc.org/token v1.1.0 // indirect
)
