/* A function that Dunlin lacks binds to a vendor's library if one is loaded, and that would only say that
 * MPI_Init has not been called. Programs import much that they never call, so the import cannot be
 * refused. Instead its slot gets a trap that knows the name. */
#define _GNU_SOURCE
#include "object.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRAPS 1024
#define TRAP_SIZE 16
#define QUOTED(text) #text
#define NUMBER(macro) QUOTED(macro)

static const char *names[TRAPS];
static size_t used;

static __attribute__((used)) void trapped(unsigned trap) {
    stop_in_foreign_mpi(names[trap], __builtin_return_address(0));
}

/* clang-format off */
INTERNAL extern const char traps[TRAPS][TRAP_SIZE];
__asm__(".pushsection .text\n.balign " NUMBER(TRAP_SIZE) "\ntraps:\n"
        ".rept " NUMBER(TRAPS) "\n"
        "1: endbr64\nmov $(1b - traps) / " NUMBER(TRAP_SIZE) ", %edi\n{disp32} jmp trapped\nint3\nint3\n"
        ".endr\n.popsection");
/* clang-format on */

static void set_slot(const struct dl_phdr_info *object, uintptr_t offset, const void *target) {
    const Elf64_Phdr *relro = segment_of(object, PT_GNU_RELRO);
    uintptr_t page_size = (uintptr_t)getpagesize(), slot = object->dlpi_addr + offset;
    void *page = (void *)(slot & -page_size);
    /* The loader makes only whole pages read-only. */
    bool is_relro = relro != NULL && offset >= relro->p_vaddr &&
                    offset < ((relro->p_vaddr + relro->p_memsz) & -page_size);
    if (is_relro && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    *(const void **)slot = target;
    if (is_relro)
        mprotect(page, page_size, PROT_READ);
}

struct libraries {
    void *foreign, *self;
};

static void divert_table(const struct dl_phdr_info *object, int64_t table, int64_t size,
                         struct libraries *in) {
    const Elf64_Rela *relocations = dynamic_address(object, table);
    const Elf64_Sym *symbols = dynamic_address(object, DT_SYMTAB);
    const char *strings = dynamic_address(object, DT_STRTAB);
    for (size_t i = 0, count = dynamic_value(object, size) / sizeof *relocations; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = strings + symbol->st_name;
        uint32_t type = ELF64_R_TYPE(relocations[i].r_info);
        if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) && symbol->st_shndx == SHN_UNDEF &&
            ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && strncmp(name + (*name == 'P'), "MPI_", 4) == 0 &&
            used < TRAPS && dlsym(in->self, name) == NULL && dlsym(in->foreign, name) != NULL) {
            names[used] = name;
            set_slot(object, relocations[i].r_offset, traps[used++]);
        }
    }
}

enum { MAX_OBJECTS = 4096 };

struct objects {
    struct dl_phdr_info *all;
    size_t count;
};

static int list_object(struct dl_phdr_info *object, UNUSED size_t size, void *list) {
    struct objects *objects = list;
    objects->all[objects->count++] = *object;
    return objects->count == MAX_OBJECTS;
}

/* The list comes first, because dlsym inside dl_iterate_phdr can deadlock with another thread's dlopen. */
void divert_imports(void *foreign, void *self) {
    static struct dl_phdr_info all[MAX_OBJECTS];
    struct objects objects = {all, 0};
    struct libraries libraries = {foreign, self};
    dl_iterate_phdr(list_object, &objects);
    for (size_t i = 0; i < objects.count; i++) {
        divert_table(&all[i], DT_JMPREL, DT_PLTRELSZ, &libraries);
        divert_table(&all[i], DT_RELA, DT_RELASZ, &libraries);
    }
}
