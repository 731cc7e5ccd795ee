package environment

import (
	"slices"
	"strconv"
	"strings"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/std"
)

// AbiGetInfo implements MPI_Abi_get_info.
func (p *Part) AbiGetInfo() (*object.Info, error) {
	return p.objects.InfoOf(sizesOf(std.AINT, std.COUNT, std.OFFSET)...), nil
}

func sizesOf(types ...int) (pairs []string) {
	for _, id := range types {
		pairs = append(pairs, strings.ToLower(std.HandleName(id))+"_size", strconv.FormatInt(datatype.Predefined(id).Size(), 10))
	}
	return pairs
}

// notInOpenMPI has the types that Open MPI's mpi.h gives its programs no handle for.
var notInOpenMPI = []int{std.LOGICAL16, std.INTEGER16, std.REAL2, std.COMPLEX4}

// AbiGetFortranInfo implements MPI_Abi_get_fortran_info.
func (p *Part) AbiGetFortranInfo() (*object.Info, error) {
	pairs := sizesOf(std.LOGICAL, std.INTEGER, std.REAL, std.DOUBLE_PRECISION)
	for _, id := range []int{
		std.LOGICAL1, std.LOGICAL2, std.LOGICAL4, std.LOGICAL8, std.LOGICAL16,
		std.INTEGER1, std.INTEGER2, std.INTEGER4, std.INTEGER8, std.INTEGER16,
		std.REAL2, std.REAL4, std.REAL8, std.REAL16,
		std.COMPLEX4, std.COMPLEX8, std.COMPLEX16, std.COMPLEX32, std.DOUBLE_COMPLEX,
	} {
		supported := p.inst.ABI != "openmpi" || !slices.Contains(notInOpenMPI, id)
		pairs = append(pairs, strings.ToLower(std.HandleName(id))+"_supported", strconv.FormatBool(supported))
	}
	return p.objects.InfoOf(pairs...), nil
}

// AbiGetFortranBooleans implements MPI_Abi_get_fortran_booleans.
func (p *Part) AbiGetFortranBooleans(size int) (yes, no []byte, isSet bool, err error) {
	if err := checkLogicalSize(size); err != nil {
		return nil, nil, false, err
	}
	yes, no = make([]byte, size), make([]byte, size)
	yes[0] = 1
	return yes, no, true, nil
}

func checkLogicalSize(size int) error {
	if !slices.Contains([]int{1, 2, 4, 8, 16}, size) {
		return errs.Arg(std.ERR_ARG, "logical_size", "a LOGICAL has 1, 2, 4, 8 or 16 bytes")
	}
	return nil
}

// AbiSetFortranInfo implements MPI_Abi_set_fortran_info. Only the first setting counts, and that is the library's.
func (p *Part) AbiSetFortranInfo(*object.Info) error {
	return errs.New(std.ERR_ABI, "Fortran's types are already set: MPI_Abi_get_fortran_info describes them")
}

// AbiSetFortranBooleans implements MPI_Abi_set_fortran_booleans.
func (p *Part) AbiSetFortranBooleans(size int, _, _ uintptr) error {
	return errs.First(checkLogicalSize(size), errs.New(std.ERR_ABI, "Fortran's booleans are already set, to 1 and 0"))
}
