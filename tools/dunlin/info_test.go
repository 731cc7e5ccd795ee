package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/version"
	"dunlin/fabric/sys/settings"
	"dunlin/tools/mpitest"
)

func TestInfoShowsTheInstallation(t *testing.T) {
	output := mpitest.Run(t, command(dunlin, "info").WithEnv("DUNLIN_SINGLE_COPY=0")).RequireSuccess(t).Stdout
	require.Contains(t, output, "Dunlin "+version.Dunlin)
	require.Regexp(t, `MPICH and Intel MPI +installed +libmpi\.so\.12 .*libmpifort\.so\.12`, output)
	require.Regexp(t, `Open MPI +installed +libmpi\.so\.40 .*libmpi_mpifh\.so\.40`, output)
	require.Regexp(t, `standard +installed +libmpi_abi\.so\.1\n`, output)
	require.Regexp(t, `DUNLIN_SINGLE_COPY +0 +set; the default is 1`, output)
	for _, setting := range settings.All {
		require.Contains(t, output, setting.Name)
	}
}

func TestInfoSaysWhyAFabricIsUsable(t *testing.T) {
	output := mpitest.Hosts{Count: 1}.Run(t, command(dunlin, "info").WithEnv("DUNLIN_FABRICS=tcp")).RequireSuccess(t).Stdout
	require.Regexp(t, `shm +not usable +DUNLIN_FABRICS="tcp" leaves it out\n(.*\n)* +tcp +usable .*192\.0\.2\.1`, output)
}

func TestInfoFlagsBadSettings(t *testing.T) {
	for setting, says := range map[string]string{
		"DUNLIN_SPIN_US=soon":         `DUNLIN_SPIN_US +"soon" +BAD.*Problems.*whole number`,
		"DUNLIN_FABRICS=pigeon":       `DUNLIN_FABRICS +"pigeon" +BAD.*Problems.*no fabric "pigeon"`,
		"I_MPI_FABRICS=pigeon":        `DUNLIN_FABRICS +- +BAD.*Problems.*I_MPI_FABRICS`,
		"I_MPI_DEBUG=loud":            `DUNLIN_DEBUG +- +BAD.*Problems.*I_MPI_DEBUG`,
		"DUNLIN_TCP_PORTS=9-1":        `DUNLIN_TCP_PORTS +"9-1" +BAD.*tcp +not usable.*Problems.*range of ports`,
		"DUNLIN_TCP_INTERFACES=none9": `DUNLIN_TCP_INTERFACES +"none9" +BAD.*Problems.*none of this host's addresses`,
	} {
		result := mpitest.Run(t, command(dunlin, "info").WithEnv(setting))
		require.Equal(t, statusBad, result.Status, "%v", result)
		require.Regexp(t, "(?s)"+says, result.Stdout)
		require.Equal(t, 1, strings.Count(result.Stdout, "BAD"), result.Stdout)
	}
}

func TestInfoJudgesBinaries(t *testing.T) {
	dir := inFolder(t, `bash "$TESTDATA/binaries.sh"`)
	in := func(c mpitest.Command, env ...string) mpitest.Command {
		c.Dir = dir
		return c.WithEnv("PATH=" + dir + "/bin").WithEnv(env...)
	}
	cases := []struct {
		name   string
		status int
		says   string
		env    []string
	}{
		{"good", statusGood, `ABI: MPICH and Intel MPI\n +libmpi.so.12 +for \S+/good\n.*good: 1 of 1 resolve`, nil},
		{"vendor-gone", statusGood, `1 of 1 resolve`, nil},
		{"weak", statusGood, `every MPI symbol resolves`, nil},
		{"lazy", statusFailsIfCalled, `0 of 1 resolve\n.*fail only if called:\s+MPI_Future\n`, nil},
		{"lazy", statusBad, `LD_BIND_NOW is set\):\s+MPI_Future\n`, []string{"LD_BIND_NOW=1"}},
		{"now", statusBad, `stop it from loading \(linked with BIND_NOW\):\s+MPI_Future\n`, nil},
		{"no-plt", statusBad, `stop it from loading \(data.*MPI_Future\n`, nil},
		{"data", statusBad, `stop it from loading \(data.*MPIR_Future_data\n`, nil},
		{"underlinked", statusBad, `stop it from loading.*topology_load\n`, nil},
		{"linked", statusBad, `for \S+/deep/lib dir/libsolver.so\n.*libsolver.so: 0 of 1.*MPI_Future`, nil},
		{"lost", statusBad, `does not find libsolver.so`, nil},
		{"lost", statusBad, `libsolver.so: 0 of 1`, []string{"LD_LIBRARY_PATH=deep/lib dir"}},
		{"extension.so", statusGood, `a Python extension.*1 of 1 resolve`, nil},
		{"./lazy-extension.so", statusBad, `Python opens extensions with RTLD_NOW\):\s+MPI_Future\n`, nil},
		{"liblazy.so", statusFailsIfCalled, `a shared library.*MPI_Future.*RTLD_NOW`, nil},
		{"plugin.so", statusUnknown, `calls MPI but links none`, nil},
		{"two-abis", statusBad, `ABI: MPICH.*ABI: Open MPI\n +libmpi.so.40 +for \S+/libother.so.*needs 2 ABIs`, nil},
		{"old", statusBad, `needs libmpi.so.20, which Dunlin does not replace`, nil},
		{"old-gone", statusBad, `needs libmpi.so.20, which Dunlin does not replace`, nil},
		{"ilp64", statusBad, `needs libmpi_ilp64.so.4, which Dunlin does not replace`, nil},
		{"acme", statusBad, `libacme.so is, or contains, an MPI`, nil},
		{"serial", statusNoMPI, `links no MPI`, nil},
		{"/bin/sh", statusNoMPI, `links no MPI`, nil},
		{"static", statusBad, `statically linked.*has an MPI linked into it`, nil},
		{"archive", statusBad, `has an MPI linked into it`, nil},
		{"stripped", statusBad, `has an MPI linked into it`, nil},
		{"static-plain", statusNoMPI, `statically linked.*uses no MPI`, nil},
		{dunlin, statusNoMPI, `uses no MPI`, nil},
		{"foreign", statusBad, `ABI: MPICH.*another architecture \(EM_PPC64`, nil},
		{"own-loader", statusGood, `1 of 1 resolve`, []string{"LD_PRELOAD=" + dir + "/libother.so", "LD_WARN=1"}},
		{"audited", statusUnknown, `DT_AUDIT`, nil},
		{"truncated", statusUnknown, `truncated or damaged`, nil},
		{"truncated-library", statusBad, `libshort.so: file too short`, nil},
		{"script", statusUnknown, `script for "/usr/bin/env python3"`, nil},
		{"object.o", statusUnknown, `link it first`, nil},
		{"text", statusUnknown, `not an ELF`, nil},
		{"empty", statusUnknown, `is empty`, nil},
		{"pipe", statusUnknown, `not a regular file`, nil},
		{"deep", statusUnknown, `not a regular file`, nil},
		{"absent", statusUnknown, `cannot find absent`, nil},
		{mpitest.BuildPath("lib", "libmpi.so"), statusUnknown, `Dunlin's own front end`, nil},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			result := mpitest.Run(t, in(command(dunlin, "info", c.name), c.env...))
			require.Equal(t, c.status, result.Status, "%v", result)
			require.Regexp(t, "(?s)"+c.says, result.Stdout+result.Stderr)
			require.NoFileExists(t, dir+"/ran", "some of the binary's code ran")
		})
	}

	t.Run("the loader agrees", func(t *testing.T) {
		for name, loads := range map[string]bool{"lazy": true, "now": false, "no-plt": false, "data": false, "underlinked": false, "linked": false} {
			require.NoError(t, os.RemoveAll(dir+"/ran"))
			result := mpitest.Run(t, in(command(dunlin, "exec", name)))
			require.Contains(t, result.Stderr, "undefined symbol", name)
			_, err := os.Stat(dir + "/ran")
			require.Equal(t, loads, err == nil, name)
		}
	})
}

func TestInfoNamesEachVendorsABI(t *testing.T) {
	for abi, vendors := range map[string][]mpitest.MPI{
		"MPICH and Intel MPI": {mpitest.Dunlin(), mpitest.MPICH4(), mpitest.MPICH5(), mpitest.IntelMPI()},
		"Open MPI":            {mpitest.OpenMPI4(), mpitest.OpenMPI5()},
	} {
		for _, vendor := range vendors {
			result := mpitest.Run(t, command(dunlin, "info", mpitest.Compile(t, vendor, "testdata/joined.c"))).RequireSuccess(t)
			require.Contains(t, result.Stdout, "ABI: "+abi+"\n")
			require.Regexp(t, `joined: (5 of 5|8 of 8) resolve`, result.Stdout, "five functions, and Open MPI's three handles")
		}
	}
}
