package object

import "slices"

const MostPooled = mostPooled

func (p *Tables) Pooled() []*Datatype { return slices.Concat(p.typePool.blank, p.typePool.pinned[:]) }
