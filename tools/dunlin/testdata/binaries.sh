#!/bin/bash
# Builds, in the working directory, the binaries that the tests of `dunlin info BINARY` ask about.
# Each leaves the file "ran" if any of its code runs.
set -eu
trace='int creat(const char *, int); __attribute__((constructor)) static void trace(void) { creat("ran", 0600); }'

# program OUTPUT CODE FLAG... and library OUTPUT CODE FLAG...
program() { cc -w -x c - -x none -o "$1" -Wl,--no-as-needed,-z,lazy,--allow-shlib-undefined "${@:3}" <<<"$trace $2"; }
library() { program "$1" "$2" -shared -fPIC "-Wl,-soname,${1##*/}" "${@:3}"; }
calls() { echo "int $1(); int main(void) { return $1(); }"; }
uses() { echo "int $1(); int use(void) { return $1(); }"; }

mkdir -p vendor gone "deep/lib dir" bin
init='int MPI_Init(void) { return 0; } int PMPI_Init(void) { return 0; }'
library vendor/libtopology.so 'int topology_load(void) { return 0; }'
library vendor/libmpi.so.12 "$init int MPI_Future(void) { return 0; } int MPIR_Future_data;" "$PWD/vendor/libtopology.so" "-Wl,-rpath,$PWD/vendor"
for name in libmpi.so.40 libmpi.so.20 libmpi_ilp64.so.4 libacme.so; do library "vendor/$name" "$init"; done
library vendor/libmpiseq.so 'int MPI_Init(void) { return 0; }'
cp vendor/libmpi.so.12 vendor/libmpi.so.20 gone
rpath="-Wl,--disable-new-dtags,-rpath,$PWD/vendor"
mpi=(vendor/libmpi.so.12 "$rpath")

program good "$(calls MPI_Init)" "${mpi[@]}"
program vendor-gone "$(calls MPI_Init)" gone/libmpi.so.12
program lazy "$(calls MPI_Future)" "${mpi[@]}"
program now "$(calls MPI_Future)" "${mpi[@]}" -Wl,-z,now
program no-plt "$(calls MPI_Future)" "${mpi[@]}" -fno-plt
program data 'extern int MPIR_Future_data; int main(void) { return MPIR_Future_data; }' "${mpi[@]}" -no-pie -fno-pie
program weak '__attribute__((weak)) int MPI_Future(); int main(void) { return MPI_Future ? MPI_Future() : 0; }' "${mpi[@]}"
program underlinked "$(calls topology_load)" "${mpi[@]}" -Wl,-z,now,--unresolved-symbols=ignore-all,--export-dynamic -fPIC -fno-plt

# A chain through DT_RUNPATH and $ORIGIN, reached by a link from another folder.
library "deep/lib dir/libsolver.so" "$(uses MPI_Future)" "${mpi[@]}" -Wl,-z,now
program deep/chain "$(calls use)" "deep/lib dir/libsolver.so" "-Wl,--enable-new-dtags,-rpath,\$ORIGIN/lib dir"
ln -s ../deep/chain bin/linked
program lost "$(calls use)" "deep/lib dir/libsolver.so"

python='int PyModuleDef_Init(); int PyInit_solver(void) { return PyModuleDef_Init(); }'
library extension.so "$python $(uses MPI_Init)" "${mpi[@]}"
library lazy-extension.so "$python $(uses MPI_Future)" "${mpi[@]}"
library liblazy.so "$(uses MPI_Future)" "${mpi[@]}"
library plugin.so "$(uses MPI_Init)"
chmod -x ./*.so

library libother.so "$(uses MPI_Init)" vendor/libmpi.so.40 "$rpath"
program two-abis "$(calls MPI_Init)" "${mpi[@]}" libother.so "-Wl,-rpath,$PWD"
program old "$(calls MPI_Init)" vendor/libmpi.so.20 "$rpath"
program old-gone "$(calls MPI_Init)" gone/libmpi.so.20
program ilp64 "$(calls MPI_Init)" vendor/libmpi_ilp64.so.4 "${mpi[@]}"
program acme "$(calls MPI_Init)" vendor/libacme.so "$rpath"
program serial "$(calls MPI_Init)" vendor/libmpiseq.so "$rpath"

program static "$init int main(void) { return 0; }" -static
program archive "$init int main(void) { return 0; }"
program stripped 'int main(void) { return puts("MPII_Init_thread"); }' -static -s
program static-plain 'int main(void) { return 0; }' -static-pie
program audited "$(calls MPI_Init)" "${mpi[@]}" "-Wl,--audit,$PWD/libother.so"
program own-loader "$(calls MPI_Init)" "${mpi[@]}" "-Wl,--dynamic-linker,$PWD/static"
program object.o "$(calls MPI_Init)" -c

cp good foreign
printf '\025' | dd of=foreign bs=1 seek=18 conv=notrunc status=none # e_machine: EM_PPC64
head -c 5000 good >truncated
library libshort.so "$(uses MPI_Init)" "${mpi[@]}"
program truncated-library "$(calls use)" libshort.so "-Wl,-rpath,$PWD"
truncate -s 20 libshort.so
printf '#!/usr/bin/env python3\r\n' >script
echo words >text
: >empty
mkfifo pipe
