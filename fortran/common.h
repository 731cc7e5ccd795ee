/* Fortran's sentinels are in common blocks. The program's definition takes the place of ours, or that of the
 * library that loaded us. A library that is opened later may get ours all the same, so both addresses count.
 */
#pragma once

#define DECLARE_COMMON(type, name)                                                                           \
    extern __typeof__(type) name;                                                                            \
    extern __typeof__(type) own_##name __attribute__((visibility("hidden")))

#define DEFINE_COMMON(name)                                                                                  \
    __typeof__(name) name;                                                                                   \
    extern __typeof__(name) own_##name __attribute__((alias(#name)))

#define IS_SENTINEL(address, variable) IS_EITHER(address, variable)
#define IS_EITHER(address, variable) ((address) == &variable || (address) == &own_##variable)
