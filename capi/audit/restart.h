/* Starts the process again, before any of the program's code has run, if one of its libraries needs that.
 * It uses no libc. */
#pragma once

#include <fcntl.h>
#include <link.h>
#include <linux/limits.h>

#include "nolibc.h"

static inline bool has_dynamic_flag(const struct link_map *library, ElfW(Sxword) tag, ElfW(Xword) flag) {
    for (const ElfW(Dyn) *entry = library->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag && (entry->d_un.d_val & flag))
            return true;
    return false;
}

/* Run as "ld.so PROGRAM", the process has lost the arguments that would start it again. */
static inline bool loader_is_the_program(char **environment_end) {
    for (const ElfW(auxv_t) *entry = (const void *)(environment_end + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == AT_BASE)
            return entry->a_un.a_val == 0;
    return true;
}

/* The setting takes the place of the variable whose name, with its '=', is given. Returns only on failure. */
static inline void restart(char **arguments, char **environment, const char *name, char *setting) {
    static char program[PATH_MAX];
    size_t count = 0;
    while (environment[count])
        count++;
    if (loader_is_the_program(environment + count) ||
        system_call(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)program, PATH_MAX - 1) < 0)
        return;

    char *changed[count + 2], **out = changed;
    for (char **in = environment; *in; in++)
        if (!after(*in, name))
            *out++ = *in;
    *out++ = setting;
    *out = NULL;
    system_call(SYS_execve, (long)program, (long)arguments, (long)changed, 0);
}
