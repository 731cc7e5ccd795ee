package boot

// A SpawnInfo is what a launcher has to do with spawning.
type SpawnInfo struct {
	// Name and ParentPort are set in a spawned job.
	Name, ParentPort string
	// Foreign is set under another launcher than Dunlin's, which ends whatever its ranks leave running.
	Foreign bool
	// Socket is where Dunlin's mpiexec listens, if that is the launcher.
	Socket string
}

// SpawnInfoOf returns the zero SpawnInfo for a process that has no launcher.
func SpawnInfoOf(job Job) SpawnInfo {
	switch job := job.(type) {
	case *launchedJob:
		return job.session.(*client).family
	case *foreignJob:
		return SpawnInfo{Foreign: true}
	}
	return SpawnInfo{}
}

// Spawns reports whether the launcher takes a pmi.Spawn.
func (f SpawnInfo) Spawns() bool { return f.Socket != "" }

// Dial opens a connection for one.
func (f SpawnInfo) Dial() (fd int, err error) { return dial(f.Socket) }
