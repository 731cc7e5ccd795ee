"""Runs the main function of a shared library."""
import ctypes
import sys

sys.exit(ctypes.CDLL(sys.argv[1]).main(0, None))
