// Package remote starts mpiexec's agents on other hosts.
package remote

import (
	"errors"
	"strings"
	"time"
)

// A Method is a way to start a process on another host.
type Method string

// The methods. With none chosen, it is Slurm inside an allocation and SSH elsewhere.
const (
	SSH   Method = "ssh"
	RSH   Method = "rsh"
	Slurm Method = "slurm"
	Fork  Method = "fork" // starts every host's agent on this one
)

// Options are the user's choices.
type Options struct {
	Method  Method
	Command []string // in place of the method's own
	Args    []string // after that
	Fanout  int      // the most agents that one host starts; 0: defaultFanout
	Ports   [2]int   // the first and last that mpiexec may listen on; zeros for any
	// DeadAfter is how long a host may give no answer; 0 means for ever.
	DeadAfter time.Duration
}

// SetMethod accepts the names of Hydra's launchers. Other schedulers' hosts are reached by ssh.
func (o *Options) SetMethod(name string) error {
	switch name = strings.ToLower(name); name {
	case "ssh", "rsh", "slurm", "fork":
		o.Method = Method(name)
	case "srun":
		o.Method = Slurm
	case "pbs", "pbsdsh", "lsf", "blaunch", "sge", "qrsh", "ll", "pdsh":
		o.Method = SSH
	default:
		return errors.New("expected ssh, rsh, slurm or fork")
	}
	return nil
}
