package fabric

// A SharedFile names a memory file that a process has open, so that others on its host can map it.
type SharedFile struct {
	PID, Descriptor int32
	Device, Inode   uint64
}
