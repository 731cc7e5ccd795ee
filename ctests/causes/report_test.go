package causes

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/diag"
	"dunlin/tools/mpitest"
)

const (
	afterAllreduce = `last call: +MPI_Allreduce\(sendbuf=MPI_IN_PLACE, recvbuf=0x\w+, count=1, datatype=MPI_INT\w*, op=MPI_MAX, ` +
		`comm=("grid"|MPI_COMM_WORLD)\)\n +at [allreduce].*, which had returned\n`
	othersLostAPeer = `\n  the others: +ranks 0-2 merely lost a peer: .*\n  try: +\w`
	unknownFault    = `cause: +an invalid memory access or a stack overflow.*\n +.ulimit -s. on \S+ is \d+ KiB\n`
)

// inEitherLanguage has the causes that end the last of four ranks. $run starts them.
func inEitherLanguage(host string) (all []ending) {
	first := `(?m)^mpiexec: rank 3 \(pid \d+ on ` + host + `\) `
	for _, program := range []string{"$run $c ", "$run $f "} {
		all = append(all,
			ends(program+"null", 139, first+`was killed by signal 11 \(SIGSEGV, segmentation fault\)\n  cause: .*null pointer\n  where: +[null]`,
				afterAllreduce, othersLostAPeer),
			ends(program+"kill", 137, first+`was killed by signal 9 .*\n  cause: .*(sent it SIGKILL|probably)`, afterAllreduce, othersLostAPeer),
			ends(program+"exit", 3, first+`exited with status 3 without calling MPI_Finalize\n  cause: .*called exit.*\n  where: +[exit]`,
				afterAllreduce, othersLostAPeer),
			ends(program+"abort", 7, first+`called MPI_Abort\(MPI_COMM_WORLD, 7\)\n`, `errorcode=7\)\n +at [abort].*had not returned`, othersLostAPeer),
			ends(program+"fatal", 1, first+`stopped on a fatal MPI error\n  cause: +MPI_Send: dest=999.*MPI_ERR_RANK`,
				`dest=999, tag=0, comm=MPI_COMM_WORLD\)\n +at [fatal]`, othersLostAPeer),
		)
	}
	return append(all,
		ends("$run $f null", 139, `(?s)Backtrace for this error:.*\tat \S*[null].*\nmpiexec: `),
		ends("$run /no/such/program", 127, `^mpiexec: rank \d on \S+: cannot run /no/such/program: no such file.*\n  try: .*PATH`),
	)
}

func overflows(command, host, otherHost string) ending {
	return ends(command, 139,
		`mpiexec: rank [23] \(pid \d+ on `+host+`\) was killed by signal 11 .*\n`+
			`  cause: +stack overflow: it needed at least 4\d\d\d KiB, and .ulimit -s. on `+host+` is 1024 KiB\n`+
			`  limits: +it is 8192 KiB for ranks 0-1 on `+otherHost+`\n  where: +[array]`,
		afterAllreduce, `try: +raise .ulimit -s. on \S+, whose hard limit is 1024 KiB`)
}

func losesHost(program string) ending {
	const killAgent = `$run sh -c '[ $PMI_RANK = 3 ] && echo $PPID >$dir/agent.%s; exec $%[1]s hang' &
		await "dunlin status $! 2>&1 | grep -q 'after MPI_Allreduce'"; kill -9 $(<$dir/agent.%[1]s); wait $!`
	return ends(fmt.Sprintf(killAgent, program), 1,
		`^mpiexec: lost host2: .*\n  cause: +the host of ranks 2-3 .*\n  the others: +ranks 0-1 merely lost a peer: .*\n  try: `)
}

// requireOneScreen also checks that no rank but the culprit has spoken.
func requireOneScreen(t *testing.T, outputs []string) {
	for _, output := range outputs {
		require.Equal(t, 1, strings.Count(output, "mpiexec:"), output)
		require.NotRegexp(t, `dunlin: rank [012]:`, output)
		_, report, _ := strings.Cut(output, "mpiexec:")
		require.LessOrEqual(t, strings.Count(report, "\n"), 16, output)
	}
}

func TestOnOneHost(t *testing.T) {
	t.Parallel()
	const small = `mpiexec -n 2 %s array : -n 2 bash -c 'ulimit -s 1024; exec %[1]s array'`
	requireOneScreen(t, runAll(t, mpitest.Hosts{}, `run="mpiexec -n 4"`, append(inEitherLanguage(`\S+`),
		overflows(fmt.Sprintf(small, "$c"), `\S+`, `\S+`),
		overflows(fmt.Sprintf(small, "$f"), `\S+`, `\S+`),
		ends("$run $c recursion", 139, `cause: +stack overflow: .* is 8192 KiB\n  where: .*\(recurse\)`),
		ends("$run $c mpi-thread", 139, `cause: +stack overflow in thread \d+`, `last call: +MPI_Type_size`, `OMP_STACKSIZE`),
		ends("$run $c thread", 139, unknownFault, `OMP_STACKSIZE`),
		ends("$run $c early", 139, `rank 1 .*\n  cause: +stack overflow: it needed at least 64 MiB.*\n  where: +[array]`, `had not called MPI_Init`),
		ends("mpiexec -n 1 $f early", 139, unknownFault, `had not called MPI_Init`),
		ends("$run $c divide", 136, `cause: +an integer division by zero\n  where: +[divide]`),
		ends("$run $c trap", 132, `cause: +an instruction that the processor`),
		ends("$run $c bad-stack", 132, `killed by signal 4`, afterAllreduce),
		ends("$run $c bus", 135, `cause: +no memory or file lies behind address 0x`),
		ends("$run $c assert", 134, `cause: +it called abort.*\n  where: +[assert]`),
		ends("$run $c buffer", 139, `address 0x10000, inside MPI\n  last call: +MPI_Send\(buf=0x10000, .*\n +at [buffer].*had not returned`),
		ends("$run $c op", 139, `where: +[op].*\n  last call: +MPI_Reduce_local.*\n +at [reduce].*had not returned`),
		ends("$run $c plugin", 137, `last call: +MPI_Type_size\(datatype=MPI_DOUBLE, size\)\n +at [plugin]`),
		ends("$run $c return", 1, `cause: +the main program ended without MPI_Finalize\n  last call`),
		ends("$run $c handler-before", 139, `^own handler\nmpiexec: `, unknownFault, afterAllreduce),
		ends("$run $c handler-after", 139, `^own handler\nmpiexec: `, unknownFault, afterAllreduce),
		ends("$run $c handler-restored", 139, `^mpiexec: `, afterAllreduce),
		ends("DUNLIN_FAULT_HANDLER=0 $run $c null", 139, unknownFault, afterAllreduce),
		ends("$run sh -c '$c null; exit $?'", 139, `where: +[null]`, afterAllreduce),
		ends("$run no-such-command : sh -c no-such-command", 127, `cannot run no-such-command`),
		ends("mpiexec -n 1 sh -c no-such-command", 127, `exited with status 127\n  cause: .*cannot be found`),
		ends("strip -g -o $dir/bare $c && $run $dir/bare null", 139, `where: +fail\+0x\w+ \(bare\)`, `at main\+0x\w+ \(bare\)`),
	)))
}

// The second host's sshd has a small hard limit, which mpiexec cannot raise.
func TestOnTwoHosts(t *testing.T) {
	t.Parallel()
	const setup = `prlimit --pid $(</run/netns-hosts/pid/host2) --stack=1048576; run="mpiexec -hosts host1,host2 -ppn 2 -n 4"`
	requireOneScreen(t, runAll(t, mpitest.Hosts{Count: 2}, setup, append(inEitherLanguage("host2"),
		overflows("$run $c array", "host2", "host1"),
		overflows("$run $f array", "host2", "host1"),
		losesHost("c"),
		losesHost("f"),
	)))
}

func TestOtherABIs(t *testing.T) {
	t.Parallel()
	var endings []ending
	for _, builder := range []mpitest.MPI{mpitest.OpenMPI4(), mpitest.StandardABI()} {
		program := mpitest.Compile(t, builder, "programs/end.c", "-pthread")
		endings = append(endings, ends("mpiexec -n 4 "+program+" null", 139, `where: +[null]`, afterAllreduce, othersLostAPeer))
	}
	runAll(t, mpitest.Hosts{}, "", endings)
}

func TestCoreDumpShowsTheProgramsFault(t *testing.T) {
	t.Parallel()
	mpitest.RequireProgram(t, "gdb", "install the Debian package gdb")
	mpitest.Need{Advice: "core dumps in the current folder: set the sysctl kernel.core_pattern to core", Met: func() bool {
		return regexp.MustCompile(`^core[^/]*$`).MatchString(mpitest.ReadFile(t, "/proc/sys/kernel/core_pattern"))
	}}.Check(t)
	runAll(t, mpitest.Hosts{}, "", []ending{
		ends(`cd $dir; ulimit -Sc unlimited; mpiexec -n 1 $c null; gdb -batch -ex 'p $_siginfo.si_code' $c core*`, 0,
			`and dumped core\n`, `#0 +(0x\w+ in )?fail \(\) at \S*[null]`, `\$1 = 1\n`),
	})
}

// memoryGroup makes a cgroup with a limit, and returns the file through which a process enters it.
func memoryGroup(t *testing.T, bytes int) string {
	mpitest.Root.Check(t)
	own := diag.MemoryGroupOf(os.Getpid())
	parent, limit, swap := "/sys/fs/cgroup", "memory.max", "memory.swap.max"
	if own.V1 { // only version 1 allows a child beside processes
		parent, limit, swap = "/sys/fs/cgroup/memory"+own.Path, "memory.limit_in_bytes", "memory.swappiness"
	}
	mpitest.Writable(parent).Check(t)
	group, err := os.MkdirTemp(parent, "dunlin-test-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.Remove(group)) })
	require.NoError(t, os.WriteFile(filepath.Join(group, limit), fmt.Append(nil, bytes), 0))
	_ = os.WriteFile(filepath.Join(group, swap), []byte("0"), 0) // there may be no swap
	return filepath.Join(group, "cgroup.procs")
}

// It runs alone, since a kill anywhere on the machine shows in the host's count.
func TestOOMKiller(t *testing.T) {
	var endings []ending
	for _, program := range []string{"$c", "$f"} {
		endings = append(endings, ends(fmt.Sprintf(`mpiexec -n 3 %s memory : -n 1 sh -c 'echo $$ >%s; exec %[1]s memory'`, program, memoryGroup(t, 64<<20)),
			137, `rank 3 .*\n  cause: +out of memory: the OOM killer killed it, in a cgroup that is limited to 64 MiB`, afterAllreduce, othersLostAPeer))
	}
	runAll(t, mpitest.Hosts{}, "", endings)
}

// The hosts cannot see the cgroups, as in many containers.
func TestOOMKillerOnAnotherHost(t *testing.T) {
	for _, program := range []string{"$c", "$f"} {
		setup := fmt.Sprintf(`echo $(</run/netns-hosts/pid/host2) | on-host switch tee %s`, memoryGroup(t, 128<<20))
		runAll(t, mpitest.Hosts{Count: 2}, setup, []ending{
			ends("mpiexec -hosts host1:3,host2:1 -n 4 "+program+" memory", 137,
				`rank 3 .*\n  cause: +probably out of memory: .* on host2\n`, afterAllreduce, othersLostAPeer),
		})
	}
}

func TestUnderSrun(t *testing.T) {
	t.Parallel()
	const (
		dying    = `(?m)^dunlin: rank 3 \(pid \d+ on host2\) `
		survivor = `(?m)^dunlin: rank \d: cannot talk to rank 3 on host\d: it has ended without MPI_Finalize\n`
	)
	outputs := runAll(t, mpitest.Hosts{Count: 2, Slurm: true}, `run="srun --mpi=pmi2 --kill-on-bad-exit=0 -n4"`, []ending{
		ends("! $run -N2 $f null", 0, dying+`is being killed by signal 11 .*\n  cause: .*\n  where: +[null]`, afterAllreduce, `Backtrace for`, survivor),
		ends("! $run -N2 $c exit", 0, dying+`is exiting without calling MPI_Finalize\n  cause: .*\n  where: +[exit]`, survivor),
		ends("! $run -N1 $c kill", 0, survivor+`  `+afterAllreduce),
		ends("$run -N1 $c finalize-at-exit", 0, `\A(srun: .*\n)*\z`),
	})
	for _, output := range outputs {
		require.NotRegexp(t, `talk to rank [012]`, output)
	}
}

func TestUnderHydra(t *testing.T) {
	t.Parallel()
	hydra := strings.Join(slices.Concat(mpitest.MPICH4().Launcher, []string{"-n 2 "}), " ")
	runAll(t, mpitest.Hosts{}, "", []ending{
		ends("! "+hydra+"$c recursion", 0, `dunlin: rank 1 .* is being killed by signal 11 .*\n  cause: +stack overflow`),
		ends("! "+hydra+"$c early", 0, `dunlin: rank 1 .*\n  cause: +stack overflow.*\n  where: +[array]`),
	})
}
