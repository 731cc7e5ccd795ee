package p2p

// Anticipate readies the ring to a view's sender for this rank's next message, if the two take turns.
func (v *View) Anticipate() {
	if v.held == nil {
		v.from.link.Anticipate()
	}
}
