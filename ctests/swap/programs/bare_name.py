"""Opens an MPI library by a name without a version, and prints whose it is."""
import ctypes
import sys

version = ctypes.create_string_buffer(8192)
ctypes.CDLL(sys.argv[1]).MPI_Get_library_version(version, ctypes.byref(ctypes.c_int()))
print(version.value.decode())
