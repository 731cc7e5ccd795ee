package cluster

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestRanksRunWhereTheyArePlaced(t *testing.T) {
	result := script(t, three, `printf 'host3:2\r\n# this one\r\nHOST1\r\n192.0.2.2 slots=1' >"$dir/hosts"
		HOSTNAME=host1 "$mpiexec" -f "$dir/hosts" -n 5 sh -c 'echo $PMI_RANK $(hostname) $HOSTNAME $MPI_LOCALRANKID/$MPI_LOCALNRANKS'`)
	require.ElementsMatch(t, []string{
		"0 host3 host3 0/3", "1 host3 host3 1/3", "2 host1 host1 0/1", "3 host2 host2 0/1", "4 host3 host3 2/3",
	}, mpitest.Lines(result.RequireSuccess(t).Stdout))
}

func TestArgumentsEnvironmentAndDirectoryArriveExactly(t *testing.T) {
	const awkward = "it's \"a\" $HOME `id` \\ ; * \t\n\r é \xff\xfe"
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	dir := filepath.Join(root, awkward)
	require.NoError(t, os.Mkdir(dir, 0o755))
	for _, how := range []string{"", "salloc -Q -w host2"} {
		result := script(t, mpitest.Hosts{Count: 2, Slurm: how != ""}, `cd "$2"; export WORD=$1; umask 027; ulimit -Ss 4000
			`+how+` "$mpiexec" -host host2 -genv OWN "$1" sh -c 'printf "%s|" "$@" "$WORD" "$OWN" "$(pwd -P)" $(hostname; umask; ulimit -s)' sh "$1" ""`,
			awkward, dir)
		want := strings.Join([]string{awkward, "", awkward, awkward, dir, "host2", "0027", "4000", ""}, "|")
		assert.Equal(t, want, result.RequireSuccess(t).Stdout, how)
	}
}

func TestIgnoredSignalsAreInherited(t *testing.T) {
	result := script(t, two, `trap '' HUP; "$mpiexec" -hosts host1,host2 grep SigIgn /proc/self/status`)
	// Under make, glibc's own signals 32 and 33 are ignored too.
	require.Regexp(t, `^(SigIgn:\s+0{7}[01][08]0{6}1\n){2}$`, result.RequireSuccess(t).Stdout)
}

func TestInstallationWithAnAwkwardPath(t *testing.T) {
	result := script(t, two, `tree="$dir/it's a \$tree (é)"; mkdir -p "$tree"/{bin,lib}
		cp "$mpiexec" "$tree/bin"; cp "$1" "$tree/lib"; "$tree/bin/mpiexec" -host host2 hostname`, mpitest.BuildPath("lib", "libdunlin-audit.so"))
	require.Equal(t, "host2\n", result.RequireSuccess(t).Stdout)
}

func TestManyHostsAreReachedByATreeWithNothingListening(t *testing.T) {
	result := script(t, mpitest.Hosts{Count: 7}, `linger 7 -f "$NETNS_HOSTFILE" -branch-count 2
		for host in $(<"$NETNS_HOSTFILE"); do
			echo $(on-host $host ss -Htn 'dport = 22' | wc -l) $(on-host $host ss -Hltun 'sport != 22' | wc -l)
		done
		touch "$dir/stop"; wait $job`)
	require.Equal(t, "2 0\n2 0\n0 0\n0 0\n2 0\n0 0\n0 0\n", result.RequireSuccess(t).Stdout)
}

func TestEachHostBindsItsOwnRanks(t *testing.T) {
	require.Greater(t, runtime.NumCPU(), 1, "this test needs two CPUs")
	result := script(t, two, `OMP_NUM_THREADS=1 "$mpiexec" -hosts host1,host2 -ppn 2 -l grep Cpus_allowed_list /proc/self/status | sort | cut -f 2`)
	cpus := mpitest.Lines(result.RequireSuccess(t).Stdout)
	require.NotEqual(t, cpus[0], cpus[1])
	require.Equal(t, cpus[:2], cpus[2:])
}

func TestSlowReaderHoldsUpTheWriterAndNotTheJob(t *testing.T) {
	t.Parallel()
	result := script(t, two, quickly+`"$mpiexec" -host host2 $slow_ssh sh -c 'touch "$dir/begun"; yes | head -c 30000000; touch "$dir/written"' |
			{ await "[ -e $dir/begun ]"; sleep 9; ls "$dir"; wc -c; }`)
	require.Equal(t, []string{"begun\n30000000\n", ""}, []string{result.RequireSuccess(t).Stdout, result.Stderr})
}

// bashrc is read by the shell that sshd starts.
const bashrc = "/run/netns-hosts/home/.bashrc"

func TestNoisyStartUpFilesAreHarmless(t *testing.T) {
	result := script(t, two, `echo 'touch "'$dir'/read"; echo Welcome; head -c 100000 /dev/urandom; echo stty: no terminal >&2' >`+bashrc+`
		"$mpiexec" -host host2 hostname; ls "$dir"`)
	require.Equal(t, []string{"host2\nread\n", ""}, []string{result.RequireSuccess(t).Stdout, result.Stderr})
}

func TestFailureToStartNamesTheHostAndTheCause(t *testing.T) {
	t.Parallel()
	hide := func(path string) string { return `on-host host2 mount -t tmpfs none "` + path + `"` }
	for name, c := range map[string]struct{ before, flags, report string }{
		"unknown":     {"", "-hosts nowhere", "cannot start on nowhere: ssh: Could not resolve hostname"},
		"refused":     {"", "-launcher-args '-p 23'", "cannot start on host2: ssh: .*Connection refused"},
		"wrong key":   {`on-host host2 mount --bind /dev/null /run/netns-hosts/ssh/user_key.pub`, "", "cannot start on host2: .*Permission denied.*without asking"},
		"strange":     {`: >/run/netns-hosts/ssh/known_hosts`, "", "cannot start on host2: .*Host key verification failed"},
		"down":        {"on-host switch ip link set port2 down", "-genv DUNLIN_DEAD_HOST_S 1", "cannot start on host2: .*(timed out|No route|no agent has answered)"},
		"no install":  {hide(mpitest.BuildPath("bin")), "", "cannot start on host2: .*No such file.*same path on every host"},
		"no library":  {hide(mpitest.BuildPath("lib")), "", "rank 1 on host2: the installed tree is incomplete"},
		"no folder":   {`mkdir "$dir/sub"; cd "$dir/sub"; ` + hide("$dir"), "", "rank 1 on host2: cannot start in .*/sub: no such file"},
		"shell exits": {`echo 'echo Account expired; exit' >` + bashrc, "", "cannot start on host2: .*start-up file.*Account expired"},
		"with noise":  {`echo 'echo stty: no terminal >&2; echo Account expired; exit' >` + bashrc, "", "cannot start on host2: stty: no terminal; Account expired"},
		"other user":  {"", "-hosts nobody@host1", "cannot start on host1: "},
		"shell asks":  {`echo 'echo Project?; read -r' >` + bashrc, "-genv DUNLIN_DEAD_HOST_S 2 -launcher-args -oConnectTimeout=60", "cannot start on host2: no agent has answered"},
		"second hop":  {"", "-hosts nowhere -branch-count 1", `cannot start on nowhere \(from host2\): ssh`},
		"no ssh":      {"", "-launcher-exec no-ssh", "cannot run no-ssh, to reach other hosts"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := script(t, two, c.before+"\n"+`"$mpiexec" -hosts host1,host2 `+c.flags+` echo started`)
			assert.Equal(t, 1, result.Status, result)
			assert.Empty(t, result.Stdout)
			assert.Regexp(t, "^mpiexec: "+c.report+".*\n$", result.Stderr)
		})
	}
}

func TestSignalEndsAStartThatHangs(t *testing.T) {
	result := script(t, two, `echo 'touch "'$dir'/asked"; read -r' >`+bashrc+`
		"$mpiexec" -hosts host1,host2 echo started & await "[ -e $dir/asked ]"; kill $!; wait $!`)
	require.Equal(t, []any{143, "", "mpiexec: the job was ended by SIGTERM\n"}, []any{result.Status, result.Stdout, result.Stderr})
}

func TestFirstFailureNamesItsHost(t *testing.T) {
	t.Parallel()
	fail := mpitest.Compile(t, dunlin, "../launcher/programs/fail.c")
	result := script(t, four, `ulimit -c 0; for how in 'signal 11' 'abort 7' 'exit 1'; do
			"$mpiexec" -hosts host1,host4,host2,host3 -branch-count 1 "$1" $how >/dev/null; echo $?
		done`, fail)
	require.Equal(t, "139\n7\n1\n", result.Stdout)
	require.Regexp(t, `^(mpiexec: rank 1 \(pid \d+ on host4\) (was killed|called MPI_Abort|exited).*\n){3}$`, result.Stderr)
}

func TestOtherSchedulersHosts(t *testing.T) {
	result := script(t, three, `printf 'host3\nhost3\nhost2\n' >"$dir/nodes"
		PBS_NODEFILE=$dir/nodes "$mpiexec" -l hostname; LSB_MCPU_HOSTS='host3 2 host2 1 ' "$mpiexec" -l hostname`)
	require.ElementsMatch(t, slices.Repeat([]string{"[0] host3", "[1] host3", "[2] host2"}, 2), mpitest.Lines(result.RequireSuccess(t).Stdout))
}

func TestAgentsSocketAdmitsOnlyItsUser(t *testing.T) {
	const client = `
import os, socket
for user in 65534, 0:
    os.seteuid(user)
    agent = socket.socket(socket.AF_UNIX)
    agent.connect("\0" + os.environ["DUNLIN_LAUNCHER"][1:].split(":")[0])
    try:
        agent.send(b"cmd=initack pmiid=0\ncmd=finalize\n")
        print(user, b"rc=0" in agent.recv(100))
    except ConnectionError:
        print(user, False)
    os.seteuid(0)`
	result := two.Run(t, dunlin.Job(1, "-host", "host2", "/usr/bin/python3", "-c", client))
	require.Equal(t, "65534 False\n0 True\n", result.RequireSuccess(t).Stdout)
}
