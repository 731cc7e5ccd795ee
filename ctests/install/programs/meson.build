project('hello', 'c', 'cpp', 'fortran')

foreach language, names : {'c': ['c', 'c'], 'cpp': ['cxx', 'cpp'], 'fortran': ['fortran', 'f90']}
  mpi = dependency('mpi', language: language, version: '>= 3')
  executable('hello_' + names[0], 'hello.' + names[1], dependencies: mpi)
endforeach
