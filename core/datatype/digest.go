package datatype

// A digest is a polynomial hash of a sequence of scalars' representations. It does not depend on how
// constructors have grouped them.
type digest struct{ sum, scale uint64 }

var emptyDigest = digest{0, 1}

func symbol(n uint64) digest { return digest{n * 0x9e3779b97f4a7c15, 0xd1342543de82ef95} }

func (d digest) then(next digest) digest {
	return digest{d.sum*next.scale + next.sum, d.scale * next.scale}
}

func (d digest) times(n int64) digest {
	result := emptyDigest
	for ; n > 0; n, d = n/2, d.then(d) {
		if n%2 == 1 {
			result = result.then(d)
		}
	}
	return result
}

// Representation says how a predefined scalar stores numbers: as which kind, in how many bytes each.
// Integers of either sign and logicals are alike, and a complex number is two real ones.
func (t *Type) Representation() (Kind, int64) {
	switch t.kind {
	case Unsigned, Logical:
		return Signed, t.size
	case Complex:
		return Float, t.size / 2
	case ExtendedComplex:
		return Extended, t.size / 2
	}
	return t.kind, t.size
}

func (t *Type) scalar() bool { return t.kind != Derived && t.kind != Pair }

func (t *Type) itemDigest() digest {
	if t.scalar() {
		kind, size := t.Representation()
		return symbol(uint64(kind)<<8 | uint64(size)).times(t.size / size)
	}
	if known := t.digest.Load(); known != nil {
		return *known
	}
	d := emptyDigest
	for member, count := range t.members {
		d = d.then(member.itemDigest().times(count))
	}
	t.digest.Store(&d)
	return d
}

// Digest sums up the representations of the scalars in the first size bytes of a buffer of t.
func (t *Type) Digest(size int64) uint64 {
	d := emptyDigest
	for size > 0 && t.size > 0 {
		d, size = d.then(t.itemDigest().times(size/t.size)), size%t.size
		if t.scalar() {
			kind, part := t.Representation()
			d = d.then(symbol(uint64(kind)<<8 | uint64(part)).times(size / part)).then(symbol(1).times(size % part))
			break
		}
		for member, count := range t.members {
			if size < count*member.size {
				t = member
				break
			}
			d, size = d.then(member.itemDigest().times(count)), size-count*member.size
		}
	}
	return (d.sum ^ d.sum>>32) * 0xbf58476d1ce4e5b9
}
