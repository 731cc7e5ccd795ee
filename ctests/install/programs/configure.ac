AC_INIT([hello], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AX_PROG_CC_MPI([], [], [AC_MSG_ERROR([no MPI for C])])
AX_PROG_CXX_MPI([], [], [AC_MSG_ERROR([no MPI for C++])])
AX_PROG_FC_MPI([], [], [AC_MSG_ERROR([no MPI for Fortran])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
