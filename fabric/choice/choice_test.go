package choice

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// environment takes NAME=value settings, separated by semicolons.
func environment(settings string) func(string) string {
	return mpitest.Getenv(strings.Split(settings, ";")...)
}

func TestRead(t *testing.T) {
	useFakeDrivers(t)
	for settings, want := range map[string]string{
		"":                                     "shm psm2 verbs tcp",
		"DUNLIN_FABRICS=shm,tcp":               "shm tcp",
		"DUNLIN_FABRICS= TCP , Shm\r":          "shm tcp",
		"DUNLIN_FABRICS=shm:tcp":               "shm tcp",
		"DUNLIN_FABRICS=tcp":                   "tcp",
		"DUNLIN_FABRICS=shm;I_MPI_FABRICS=ofi": "shm",
		"I_MPI_FABRICS=shm":                    "shm",
		"I_MPI_FABRICS=shm:tcp":                "shm tcp",
		"I_MPI_FABRICS=shm:ofi":                "shm psm2 verbs tcp",
		"I_MPI_FABRICS=SHM:TMI":                "shm psm2 tcp",
		"I_MPI_FABRICS=shm:dapl":               "shm verbs tcp",
		"I_MPI_FABRICS=ofa":                    "verbs tcp",
		"DUNLIN_FABRICS=psm2;psm2=works":       "psm2",
		"I_MPI_FABRICS=ofi":                    "psm2 verbs tcp",
		"I_MPI_FABRICS=tcp:tcp":                "tcp",
		"DUNLIN_TCP_INTERFACES=absent0":        "shm psm2 verbs tcp",
	} {
		c, err := Read(environment(settings))
		require.NoError(t, err, settings)
		require.Equal(t, strings.Fields(want), c.Allowed, settings)
	}
}

func TestRefusals(t *testing.T) {
	useFakeDrivers(t)
	for settings, want := range map[string]string{
		"DUNLIN_FABRICS=shm,pigeon":                        `DUNLIN_FABRICS="shm,pigeon": there is no fabric "pigeon": choose from shm, psm2, verbs, tcp`,
		"DUNLIN_FABRICS=verbs":                             `DUNLIN_FABRICS="verbs": verbs is not usable: this host has no such device`,
		"DUNLIN_FABRICS=ofi":                               `there is no fabric "ofi"`,
		"DUNLIN_FABRICS=,":                                 "it names no fabric",
		"I_MPI_FABRICS=shm:":                               `I_MPI_FABRICS="shm:": there is no fabric ""`,
		"DUNLIN_FABRICS=tcp;DUNLIN_TCP_INTERFACES=absent0": `tcp is not usable: DUNLIN_TCP_INTERFACES="absent0"`,
		"DUNLIN_TCP_PORTS=9-1":                             `DUNLIN_TCP_PORTS="9-1": it must be a range`,
		"DUNLIN_TCP_INTERFACES=eth0,10.0.0.0/99":           `"10.0.0.0/99" is not a name`,
	} {
		_, err := Read(environment(settings))
		require.ErrorContains(t, err, want, settings)
	}
}

func TestSurvey(t *testing.T) {
	useFakeDrivers(t)
	statuses := Survey(environment("DUNLIN_FABRICS=tcp;DUNLIN_TCP_INTERFACES=127.0.0.0/8;psm2=down"))
	require.Equal(t, []Status{
		{Shm, false, `DUNLIN_FABRICS="tcp" leaves it out`},
		{"psm2", false, "its port is down"}, {"verbs", false, "this host has no such device"}, {TCP, true, "lo 127.0.0.1"},
	}, statuses)

	statuses = Survey(environment("DUNLIN_TCP_INTERFACES=absent0"))
	require.True(t, statuses[0].Usable)
	require.False(t, statuses[3].Usable)
	require.Contains(t, statuses[3].Why, "lo 127.0.0.1")
}

func FuzzSettings(f *testing.F) {
	f.Add("shm,tcp", "shm:ofi", "^docker*,10.0.0.0/8", "5000-5010")
	f.Fuzz(func(t *testing.T, own, intel, interfaces, ports string) {
		env := map[string]string{"DUNLIN_FABRICS": own, "I_MPI_FABRICS": intel, "DUNLIN_TCP_INTERFACES": interfaces, "DUNLIN_TCP_PORTS": ports}
		getenv := func(name string) string { return env[name] }
		if c, err := Read(getenv); err == nil {
			require.NotEmpty(t, c.Allowed)
		}
		require.Len(t, Survey(getenv), len(candidates()))
	})
}
