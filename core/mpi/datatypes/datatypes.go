// Package datatypes has the calls that make, describe, free and pack datatypes.
package datatypes

import (
	"dunlin/core/args"
	_ "dunlin/core/attr" // so that its methods are inlined here
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/instance"
	"dunlin/core/lenience"
	"dunlin/core/object"
	"dunlin/core/std"
)

// A Part is one rank's share of this package.
type Part struct {
	inst     *instance.Instance
	objects  *object.Tables
	args     *args.Checker
	lenience *lenience.Policy

	contents [8]*object.Datatype // space for the result of MPI_Type_get_contents
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables, checker *args.Checker, policy *lenience.Policy) Part {
	return Part{inst: inst, objects: objects, args: checker, lenience: policy}
}

// TypeCommit implements MPI_Type_commit.
func (p *Part) TypeCommit(t *object.Datatype) error {
	t.Committed = true
	return nil
}

// TypeFree implements MPI_Type_free.
func (p *Part) TypeFree(t *object.Datatype) error { return p.objects.FreeType(t) }

// TypeSize implements MPI_Type_size.
func (p *Part) TypeSize(t *object.Datatype) (int64, error) { return t.Size(), nil }

// TypeGetExtent implements MPI_Type_get_extent.
func (p *Part) TypeGetExtent(t *object.Datatype) (lb, extent int64, _ error) {
	lb, extent = t.Extent()
	return lb, extent, nil
}

// TypeGetTrueExtent implements MPI_Type_get_true_extent.
func (p *Part) TypeGetTrueExtent(t *object.Datatype) (lb, extent int64, _ error) {
	lb, extent = t.TrueExtent()
	return lb, extent, nil
}

// TypeExtent implements MPI_Type_extent.
func (p *Part) TypeExtent(t *object.Datatype) (int64, error) {
	_, extent := t.Extent()
	return extent, nil
}

// TypeLb implements MPI_Type_lb.
func (p *Part) TypeLb(t *object.Datatype) (int64, error) {
	lb, _ := t.Extent()
	return lb, nil
}

// TypeUb implements MPI_Type_ub.
func (p *Part) TypeUb(t *object.Datatype) (int64, error) {
	lb, extent := t.Extent()
	return lb + extent, nil
}

// TypeSetName implements MPI_Type_set_name.
func (p *Part) TypeSetName(t *object.Datatype, name string) error {
	p.objects.NameDatatype(t, name)
	return nil
}

// TypeGetName implements MPI_Type_get_name.
func (p *Part) TypeGetName(t *object.Datatype) (string, error) {
	if t == nil {
		return "MPI_DATATYPE_NULL", nil
	}
	return t.Name, nil
}

func errLargeCounts() error {
	return errs.Arg(std.ERR_TYPE, "datatype", "it was made with large counts, so only this function's _c form can describe it")
}

// TypeGetEnvelope implements MPI_Type_get_envelope.
func (p *Part) TypeGetEnvelope(form datatype.Form, t *object.Datatype) (integers, addresses, largeCounts, types int64, combiner int, err error) {
	e := t.Envelope()
	if e.LargeCounts > 0 && form == datatype.Ordinary {
		err = errLargeCounts()
	}
	return int64(e.Integers), int64(e.Addresses), int64(e.LargeCounts), int64(e.Types), t.Combiner(), err
}

// Integers are a constructor's integer arguments. Some are constants, depending on the combiner. They must not be changed.
type Integers struct {
	Combiner int
	Values   []int64
}

// TypeGetContents implements MPI_Type_get_contents.
func (p *Part) TypeGetContents(form datatype.Form, t *object.Datatype, maxIntegers, maxAddresses, maxLargeCounts, maxTypes int64,
) (_ Integers, addresses, largeCounts []int64, types []*object.Datatype, _ error) {
	var err error
	switch e := t.Envelope(); {
	case e.LargeCounts > 0 && form == datatype.Ordinary:
		err = errLargeCounts()
	case maxIntegers < int64(e.Integers):
		err = errNoRoom("max_integers", e.Integers)
	case maxAddresses < int64(e.Addresses):
		err = errNoRoom("max_addresses", e.Addresses)
	case maxLargeCounts < int64(e.LargeCounts):
		err = errNoRoom("max_large_counts", e.LargeCounts)
	case maxTypes < int64(e.Types):
		err = errNoRoom("max_datatypes", e.Types)
	}
	contents, named := t.Pin().Contents() // the new handles share its members
	if named != nil || err != nil {
		return Integers{}, nil, nil, nil, errs.First(named, err)
	}
	types = p.contents[:0]
	for _, old := range contents.Types {
		handed, _ := p.objects.NewDatatype(old, nil)
		types = append(types, handed)
	}
	return Integers{t.Combiner(), contents.Integers}, contents.Addresses, contents.LargeCounts, types, nil
}

func errNoRoom(name string, needed int) error {
	return errs.Arg(std.ERR_ARG, name, "the datatype has %d", needed)
}
