package bind

import "dunlin/capi/frame"

func communicates(function uint16) bool {
	return int(function) < len(functionRows) && functionRows[function].options.communicates
}

func (b *Binding) checkThread(f *frame.Call) {
	if !b.process.Owns(f.Thread) && communicates(f.Function) {
		b.process.Failure.TakeOver(f.Thread, communicates)
	}
}
