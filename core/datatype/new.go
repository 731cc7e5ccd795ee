package datatype

// These constructors build in new memory. The methods that describe each type say what it is.

// Dup builds AsDup.
func Dup(old *Type) *Type {
	t, _ := new(Type).AsDup(old).Build() // old did not overflow
	return t
}

// Contiguous builds AsContiguous.
func Contiguous(form Form, count int64, old *Type) (*Type, error) {
	return new(Type).AsContiguous(form, count, old).Build()
}

// Vector builds AsVector.
func Vector(form Form, count, blocklength, stride int64, old *Type) (*Type, error) {
	return new(Type).AsVector(form, count, blocklength, stride, old).Build()
}

// Hvector builds AsHvector.
func Hvector(form Form, count, blocklength, stride int64, old *Type) (*Type, error) {
	return new(Type).AsHvector(form, count, blocklength, stride, old).Build()
}

// Indexed builds AsIndexed.
func Indexed(form Form, blocklengths, displacements []int64, old *Type) (*Type, error) {
	return new(Type).AsIndexed(form, blocklengths, displacements, old).Build()
}

// Hindexed builds AsHindexed.
func Hindexed(form Form, blocklengths, displacements []int64, old *Type) (*Type, error) {
	return new(Type).AsHindexed(form, blocklengths, displacements, old).Build()
}

// HindexedBlock builds AsHindexedBlock.
func HindexedBlock(form Form, blocklength int64, displacements []int64, old *Type) (*Type, error) {
	return new(Type).AsHindexedBlock(form, blocklength, displacements, old).Build()
}

// Struct builds AsStruct.
func Struct(form Form, blocklengths, displacements []int64, types []*Type) (*Type, error) {
	d := new(Type).AsStruct(form, blocklengths, displacements)
	copy(d.Members(), types)
	return d.Build()
}

// Resized builds AsResized.
func Resized(form Form, old *Type, lb, extent int64) (*Type, error) {
	return new(Type).AsResized(form, old, lb, extent).Build()
}
