package group

// A builder collects a group's members, and lists them only if they are not evenly spaced.
type builder struct {
	size          int
	first, stride Process
	members       []Process
}

func (b *builder) add(p Process) {
	switch {
	case b.size == 0:
		b.first = p
	case b.size == 1:
		b.stride = p - b.first
	case b.members != nil || p != b.first+Process(b.size)*b.stride:
		b.list(p)
	}
	b.size++
}

func (b *builder) list(p Process) {
	if b.members == nil {
		b.members = make([]Process, b.size, 2*b.size)
		for rank := range b.members {
			b.members[rank] = b.first + Process(rank)*b.stride
		}
	}
	b.members = append(b.members, p)
}

// addFrom adds the members of g that other has, or those that it lacks.
func (b *builder) addFrom(g, other *Group, shared bool) {
	for rank := range g.size {
		if p := g.Process(rank); other.Contains(p) == shared {
			b.add(p)
		}
	}
}

var empty = Range(0)

func (b *builder) group() *Group {
	switch b.size {
	case 0:
		return empty
	case 1:
		b.stride = 1
	}
	return &Group{size: b.size, first: b.first, stride: b.stride, members: b.members}
}
