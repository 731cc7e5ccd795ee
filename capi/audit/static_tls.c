/* Undoes the one side effect of auditing. With any audit library present, glibc sizes the static TLS
 * block before it has seen the program's libraries, and those that need much of it (jemalloc,
 * ThreadSanitizer) fail with "cannot allocate memory in static TLS block".
 *
 * Reserving more for everyone would shrink every thread's stack. So when such a library turns up, and
 * before any of the program's code has run, the process starts again with just enough room. */
#define _GNU_SOURCE
#include <link.h>
#include <linux/limits.h>

#include "restart.h"

#define VARIABLE "GLIBC_TUNABLES="
#define TUNABLE "glibc.rtld.optional_static_tls="

enum { DEFAULT_ROOM = 512 }; /* the tunable's default: enough for libc and libgomp */

static char **arguments, **environment;
static bool running; /* the libraries needed at start-up are all loaded */
static size_t needed;

__attribute__((constructor)) static void remember_command(int argc, char **argv, char **envp) {
    (void)argc;
    arguments = argv;
    environment = envp;
}

static size_t static_tls_size(const struct link_map *library) {
    /* The program has no name here, and glibc has counted it. */
    if (!has_dynamic_flag(library, DT_FLAGS, DF_STATIC_TLS) || !library->l_addr || !*library->l_name)
        return 0;
    /* The header of a prelinked library is not at its base, and nothing here says where it is. */
    if ((uintptr_t)library->l_ld - library->l_addr > UINT32_MAX)
        return 0;

    const ElfW(Ehdr) *header = (const void *)library->l_addr;
    const ElfW(Phdr) *segments = (const void *)(library->l_addr + header->e_phoff);
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_TLS)
            return segments[i].p_memsz + segments[i].p_align;
    return 0;
}

/* The last setting wins. One in hexadecimal reads as 0, and is then overridden if room is short. */
static size_t room(void) {
    size_t size = 0;
    for (const char *text = variable(environment, VARIABLE); *text; text++) {
        const char *digit = after(text, TUNABLE);
        if (digit)
            for (size = 0; is_digit(*digit); digit++)
                size = size * 10 + (size_t)(*digit - '0');
    }
    return size > DEFAULT_ROOM ? size : DEFAULT_ROOM;
}

static bool format_setting(char *out, const char *limit, size_t size) {
    const char *others = variable(environment, VARIABLE);
    out = append(append(out, limit, VARIABLE), limit, others);
    return append_number(append(out, limit, *others ? ":" TUNABLE : TUNABLE), limit, size);
}

/* Returns only on failure, and then the loader does what it can with the room that it has. */
static void restart_with_room(size_t size) {
    static char setting[PATH_MAX];
    if (format_setting(setting, setting + sizeof setting, size))
        restart(arguments, environment, VARIABLE, setting);
}

unsigned la_objopen(struct link_map *library, Lmid_t space, uintptr_t *cookie) {
    (void)cookie;
    if (!running && space == LM_ID_BASE && (needed += static_tls_size(library)) > room())
        restart_with_room(needed + DEFAULT_ROOM);
    return 0;
}

void la_activity(uintptr_t *cookie, unsigned activity) {
    (void)cookie;
    running |= activity == LA_ACT_CONSISTENT;
}
