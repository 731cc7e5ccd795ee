"""Starts MPI through the first library, and counts the ranks through each that has count_ranks."""
import ctypes
import sys

first = ctypes.CDLL(sys.argv[1])
first.MPI_Init(None, None)
for library in map(ctypes.CDLL, sys.argv[1:]):
    if hasattr(library, "count_ranks"):
        joined = ctypes.c_int()
        library.count_ranks(ctypes.byref(joined))
        sys.stdout.write(f"{joined.value}\n")
first.MPI_Finalize()
