package shm

// Polled returns the number of rings that a Poll looks at.
func (f *Fabric) Polled() int { return len(f.inbox.Links) }

// Review does at once what Poll does now and then.
func (f *Fabric) Review() { f.review() }
