/* Reads the dynamic section of an object that the loader has mapped. */
#pragma once

#include "entry.h"

#include <dlfcn.h>
#include <link.h>

INTERNAL extern const Elf64_Ehdr __ehdr_start; /* the linker defines it */

static inline int name_self(struct dl_phdr_info *object, UNUSED size_t size, void *result) {
    Dl_info *self = result;
    self->dli_fname = object->dlpi_name;
    return object->dlpi_addr == (uintptr_t)self->dli_fbase;
}

/* The library that this code is in. dladdr would take half a millisecond to go through all its symbols. */
static inline Dl_info own_library(void) {
    Dl_info self = {.dli_fbase = (void *)&__ehdr_start};
    dl_iterate_phdr(name_self, &self);
    return self;
}

static inline const Elf64_Phdr *segment_of(const struct dl_phdr_info *object, uint32_t type) {
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    return NULL;
}

/* Returns 0 for a tag that the object lacks. */
static inline uintptr_t dynamic_value(const struct dl_phdr_info *object, int64_t tag) {
    const Elf64_Phdr *segment = segment_of(object, PT_DYNAMIC);
    const Elf64_Dyn *entry = segment ? (const Elf64_Dyn *)(object->dlpi_addr + segment->p_vaddr) : NULL;
    for (; entry != NULL && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static inline bool holds(const struct dl_phdr_info *object, uintptr_t address) {
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

/* The loader has added the object's base, unless the section is read-only. The base wraps around for an
 * object that was linked above where it is loaded, as the vDSO of Linux 3.10 and of User Mode Linux is. */
static inline const void *dynamic_address(const struct dl_phdr_info *object, int64_t tag) {
    uintptr_t address = dynamic_value(object, tag);
    return (const void *)(holds(object, address) ? address : address + object->dlpi_addr);
}

static inline const char *soname_of(const struct dl_phdr_info *object) {
    uintptr_t offset = dynamic_value(object, DT_SONAME);
    return offset == 0 ? "" : (const char *)dynamic_address(object, DT_STRTAB) + offset;
}

/* Makes every import of an MPI function that foreign has and self lacks stop the process when it is called.
 */
INTERNAL void divert_imports(void *foreign, void *self);
