package core

// Usable reports whether CheckUsable would pass.
func (c *Comm) Usable() bool { return !c.unfinished }

// Running reports whether CheckRunning would pass for any call.
func (p *Process) Running() bool { return p.phase == running }
