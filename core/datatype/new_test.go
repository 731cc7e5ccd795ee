package datatype

// These constructors build in new memory.

func Dup(old *Type) *Type {
	t, _ := new(Type).AsDup(old).Build() // old did not overflow
	return t
}

func Contiguous(form Form, count int64, old *Type) (*Type, error) {
	return new(Type).AsContiguous(form, count, old).Build()
}

func Vector(form Form, count, blocklength, stride int64, old *Type) (*Type, error) {
	return new(Type).AsVector(form, count, blocklength, stride, old).Build()
}

func Hvector(form Form, count, blocklength, stride int64, old *Type) (*Type, error) {
	return new(Type).AsHvector(form, count, blocklength, stride, old).Build()
}

func Indexed(form Form, blocklengths, displacements []int64, old *Type) (*Type, error) {
	return new(Type).AsIndexed(form, blocklengths, displacements, old).Build()
}

func Hindexed(form Form, blocklengths, displacements []int64, old *Type) (*Type, error) {
	return new(Type).AsHindexed(form, blocklengths, displacements, old).Build()
}

func HindexedBlock(form Form, blocklength int64, displacements []int64, old *Type) (*Type, error) {
	return new(Type).AsHindexedBlock(form, blocklength, displacements, old).Build()
}

func Struct(form Form, blocklengths, displacements []int64, types []*Type) (*Type, error) {
	d := new(Type).AsStruct(form, blocklengths, displacements)
	copy(d.Members(), types)
	return d.Build()
}

func Resized(form Form, old *Type, lb, extent int64) (*Type, error) {
	return new(Type).AsResized(form, old, lb, extent).Build()
}
