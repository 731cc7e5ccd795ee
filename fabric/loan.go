package fabric

// A Loan names a memory file that a process has open, so that others on its host can map it.
type Loan struct {
	PID, Descriptor int32
	Device, Inode   uint64
}
