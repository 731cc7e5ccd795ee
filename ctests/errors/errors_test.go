// Package errors tests what a program's mistakes get it: one clear line, or an error class.
package errors

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/fabric/sys/settings"
	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

func inEachLanguage(t *testing.T, test func(t *testing.T, program string)) {
	for _, source := range []string{"mistake.c", "mistake.f90"} {
		t.Run(source, func(t *testing.T) { test(t, mpitest.Compile(t, dunlin, "programs/"+source)) })
	}
}

// requireOneLine checks that a job failed with rank 1's line, and then only the launcher's verdict.
func requireOneLine(t *testing.T, result mpitest.Result, pattern string) {
	t.Helper()
	require.NotZero(t, result.Status, result)
	require.Regexp(t, `\Adunlin: rank 1: `+pattern+`\nmpiexec: rank 1 .*\n\z`, result.Stderr)
	require.NotRegexp(t, `goroutine|panic|runtime|\.go\b|%!`, result.Stderr)
}

func TestMistakeGetsOneLine(t *testing.T) {
	const handle = `0x[0-9a-f]{8}`
	mistakes := []struct{ name, line, class string }{
		{"dest", `MPI_Send: dest=2: `, "RANK"},
		{"source", `MPI_Recv: source=-7: `, "RANK"},
		{"tag", `MPI_Send: tag=-5: `, "TAG"},
		{"count", `MPI_Send: count=-3: `, "COUNT"},
		{"null-buffer", `MPI_Send: buf=NULL: `, "BUFFER"},
		{"truncation", `MPI_Recv: count=1: .*\b16 bytes.*\b4\b`, "TRUNCATE"},
		{"freed-comm", `MPI_Send: comm=` + handle + `: .*freed`, "COMM"},
		{"freed-comm-query", `MPI_Comm_rank: comm=` + handle + `: .*freed`, "COMM"},
		{"freed-comm-reused", `MPI_Send: comm=` + handle + `: .*freed`, "COMM"},
		{"freed-type", `MPI_Send: datatype=` + handle + `: .*freed`, "TYPE"},
		{"freed-type-reused", `MPI_Send: datatype=` + handle + `: .*freed`, "TYPE"},
		{"garbage-comm", `MPI_Send: comm=0x12345678: `, "COMM"},
		{"garbage-type", `MPI_Send: datatype=0x12345678: `, "TYPE"},
		{"garbage-request", `MPI_Wait: request=0x12345678: `, "REQUEST"},
		{"after-finalize", `MPI_Send: .*after MPI_Finalize`, "OTHER"},
	}
	inEachLanguage(t, func(t *testing.T, program string) {
		for _, mistake := range mistakes {
			for _, start := range []string{"cold", "warm"} {
				t.Run(mistake.name+" "+start, func(t *testing.T) {
					result := mpitest.Run(t, dunlin.Job(2, program, mistake.name, start))
					requireOneLine(t, result, mistake.line+`.*\(MPI_ERR_`+mistake.class+`\)`)
					require.Equal(t, "before the mistake\n", result.Stdout)
				})
			}
		}
	})
}

// besideGoodRank returns a job whose rank 1 runs these words.
func besideGoodRank(program string, words ...string) mpitest.Command {
	return dunlin.Job(1, append([]string{program, "none", "cold", ":", "-n", "1"}, words...)...)
}

func TestCallBeforeInit(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, program string) {
		result := mpitest.Run(t, besideGoodRank(program, program, "before-init", "cold"))
		requireOneLine(t, result, `MPI_Comm_rank: .*before MPI_Init.*`)
	})
}

func TestMistakeWithoutLauncher(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, program string) {
		result := mpitest.Run(t, mpitest.Command{Args: []string{program, "before-init", "cold"}})
		require.Equal(t, 1, result.Status, result)
		require.Regexp(t, `\Adunlin: .*MPI_Comm_rank: .*before MPI_Init.*\n\z`, result.Stderr)
	})
}

func TestBadSetting(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, program string) {
		for _, setting := range settings.All {
			for _, value := range []string{"yes", "-1", strconv.FormatInt(setting.Max+1, 10)} {
				result := mpitest.Run(t, besideGoodRank(program, "env", setting.Name+"="+value, program, "none", "cold"))
				requireOneLine(t, result, `MPI_Init: `+regexp.QuoteMeta(fmt.Sprintf("%s=%q", setting.Name, value))+`: .*`)
			}
		}
	})
}

func TestSeveralBadSettings(t *testing.T) {
	program := mpitest.Compile(t, dunlin, "programs/mistake.c")
	job := besideGoodRank(program, "env", settings.Check.Name+"=maybe", settings.UnexpectedMiB.Name+"=1G", program, "none", "cold")
	requireOneLine(t, mpitest.Run(t, job), `MPI_Init: DUNLIN_\w+=".*`)
}

func TestGarbageArguments(t *testing.T) {
	program := mpitest.Compile(t, dunlin, "programs/garbage.c", "-O0")
	for seed := 1; seed <= 4; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			job := dunlin.Job(1, program, strconv.Itoa(seed)).WithEnv("DUNLIN_TCP_INTERFACES=lo", "DUNLIN_NAMES_DIR=names")
			job.Dir = t.TempDir()
			mpitest.RequirePassed(t, mpitest.Run(t, job), dunlin, 1)
		})
	}
}
