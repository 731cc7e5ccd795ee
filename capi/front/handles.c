/* Handles as integers. Those are also Fortran's handles. */
#include "abi.h"
#include "entry.h"

/* The brackets keep MPICH's macros of the same names away. */
#define CONVERSIONS(name, set, to, from)                                                                     \
    int(PMPI_##name##_##to)(MPI_##set handle) { return INTEGER_HANDLE(set, handle); }                        \
    MPI_##set(PMPI_##name##_##from)(int handle) { return C_HANDLE(set, handle); }                            \
    C_NAMES(name##_##to);                                                                                    \
    C_NAMES(name##_##from)

#ifdef MPI_ABI_VERSION
#define ALL_CONVERSIONS(name, set) CONVERSIONS(name, set, toint, fromint)
#else
#define ALL_CONVERSIONS(name, set)                                                                           \
    CONVERSIONS(name, set, toint, fromint);                                                                  \
    CONVERSIONS(name, set, c2f, f2c)
#endif

ALL_CONVERSIONS(Comm, Comm);
ALL_CONVERSIONS(Type, Datatype);
ALL_CONVERSIONS(Errhandler, Errhandler);
ALL_CONVERSIONS(File, File);
ALL_CONVERSIONS(Group, Group);
ALL_CONVERSIONS(Info, Info);
ALL_CONVERSIONS(Message, Message);
ALL_CONVERSIONS(Op, Op);
ALL_CONVERSIONS(Request, Request);
ALL_CONVERSIONS(Session, Session);
ALL_CONVERSIONS(Win, Win);
