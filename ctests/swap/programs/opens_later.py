"""Runs the main function of a shared library, after opening any others that are named first."""
import ctypes
import sys

for name in sys.argv[1:]:
    library = ctypes.CDLL(name)
sys.exit(library.main(0, None))
