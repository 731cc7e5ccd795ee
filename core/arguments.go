package core

// Usable reports whether CheckUsable would pass.
func (c *Comm) Usable() bool { return !c.unfinished }
