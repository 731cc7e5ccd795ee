/* gfortran's description of a derived type, which a program needs to pass one as CLASS(*). */
#pragma once

#include "abi.h"

#include <string.h>

struct vtab {
    int32_t hash;
    int64_t size;
    const struct vtab *extends;
    const void *default_value;
    void (*copy)(const void *from, void *to);
    void (*finalize)(void), (*deallocate)(void);
};

#define DERIVED_TYPE(module, type, bytes, type_hash)                                                         \
    MPI_Fint __##module##_MOD___def_init_##type[(bytes) / sizeof(MPI_Fint)];                                 \
    void __##module##_MOD___copy_##type(const void *from, void *to) { memcpy(to, from, bytes); }             \
    struct vtab __##module##_MOD___vtab_##type = {.hash = type_hash,                                         \
                                                  .size = bytes,                                             \
                                                  .default_value = __##module##_MOD___def_init_##type,       \
                                                  .copy = __##module##_MOD___copy_##type}
