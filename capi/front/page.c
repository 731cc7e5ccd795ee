/* Creates the diagnosis page, and keeps it up to date. */
#define _GNU_SOURCE
#include "page.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct diag_page *page;
int page_file = -1;
uint32_t seen_code[CODE_PAGES];

int rank_from_launcher(void) {
    const char *rank = getenv("PMI_RANK");
    if (rank == NULL)
        rank = getenv("PMIX_RANK");
    if (rank == NULL && getenv("SLURM_STEP_ID") != NULL)
        rank = getenv("SLURM_PROCID");
    return rank == NULL || getenv("DUNLIN_JOINED") != NULL ? -1 : atoi(rank);
}

/* Copies the lines of the form "start-end r-xp ... /path". */
static void copy_map(void) {
    static char line[PATH_MAX + 128], chunk[4096];
    size_t length = 0, used = 0;
    int maps = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    for (ssize_t got; (got = read(maps, chunk, sizeof chunk)) > 0;) {
        for (ssize_t i = 0; i < got; i++) {
            if (length < sizeof line)
                line[length++] = chunk[i];
            if (chunk[i] != '\n')
                continue;
            const char *path = memchr(line, '/', length);
            if (path != NULL && memmem(line, (size_t)(path - line), "xp ", 3) != NULL &&
                used + length <= sizeof page->map) {
                memcpy(page->map + used, line, length);
                used += length;
            }
            length = 0;
        }
    }
    close(maps);
    if (used > 0)
        page->header.map_bytes = (uint32_t)used;
}

void update_maps_and_limits(void) {
    static bool busy;
    struct rlimit stack;
    if (page == NULL || __atomic_test_and_set(&busy, __ATOMIC_ACQUIRE))
        return;
    int saved_errno = errno, cancellable;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable); /* the runtime would wait for the call */
    copy_map();
    pthread_setcancelstate(cancellable, NULL);
    getrlimit(RLIMIT_STACK, &stack);
    page->header.stack_limit = stack.rlim_cur;
    page->header.stack_max = stack.rlim_max;
    errno = saved_errno;
    __atomic_clear(&busy, __ATOMIC_RELEASE);
}

static int count_loads(struct dl_phdr_info *object, UNUSED size_t size, void *loads) {
    *(unsigned long long *)loads = object->dlpi_adds;
    return 1;
}

void note_new_code(uintptr_t caller) {
    static unsigned long long loads_noted;
    uint32_t code_page = (uint32_t)(caller >> 12);
    __atomic_store_n(&seen_code[code_page % CODE_PAGES], code_page, __ATOMIC_RELAXED);
    if (page == NULL) /* a forked child may have the loader's lock held */
        return;
    unsigned long long loads;
    dl_iterate_phdr(count_loads, &loads);
    if (__atomic_exchange_n(&loads_noted, loads, __ATOMIC_RELAXED) != loads)
        update_maps_and_limits();
}

static bool is_own_user(int peer) {
    struct ucred credentials;
    return getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials}) == 0 &&
           credentials.uid == geteuid();
}

/* The launcher's address has the form @socket:rank. If it cannot be reached, MPI_Init says so. */
static void send_page(const char *address) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const char *colon = strchr(address, ':');
    if (address[0] != '@' || colon == NULL || (size_t)(colon - address) > sizeof name.sun_path)
        return;
    memcpy(name.sun_path + 1, address + 1, (size_t)(colon - address) - 1);
    socklen_t name_length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + (size_t)(colon - address));

    char request[] = "cmd=page pmiid=";
    struct iovec line[] = {{request, sizeof request - 1}, {(char *)colon + 1, strlen(colon + 1)}, {"\n", 1}};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof page_file)] = {0};
    struct msghdr message = {
        .msg_iov = line, .msg_iovlen = 3, .msg_control = control, .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof page_file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &page_file, sizeof page_file);

    int launcher = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (TEMP_FAILURE_RETRY(connect(launcher, (struct sockaddr *)&name, name_length)) == 0 &&
        is_own_user(launcher))
        (void)TEMP_FAILURE_RETRY(sendmsg(launcher, &message, MSG_NOSIGNAL));
    close(launcher);
}

void open_page(void) {
    struct rlimit file_size;
    getrlimit(RLIMIT_FSIZE, &file_size);
    if (page != NULL || file_size.rlim_cur < sizeof *page) /* the kernel would send SIGXFSZ */
        return;
    /* The descriptor stays open for `dunlin status`, and must not stand in for a closed stdout. */
    int low = memfd_create(DIAG_FILE_NAME, MFD_CLOEXEC);
    page_file = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(low);
    void *memory = MAP_FAILED;
    if (ftruncate(page_file, sizeof *page) == 0)
        memory = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, page_file, 0);
    if (memory == MAP_FAILED) {
        close(page_file);
        return;
    }
    const char *launcher = getenv("DUNLIN_LAUNCHER");
    int rank = rank_from_launcher();
    page = memory;
    page->header = (struct diag_header){
        .magic = DIAG_MAGIC, .pid = getpid(), .rank = rank, .explains = rank >= 0 && launcher == NULL};
    if (launcher != NULL)
        send_page(launcher);
}

static void forget_page_in_child(void) { page = NULL; }

void release_slots(void) {
    int32_t thread = gettid();
    for (uint32_t i = 0; page != NULL && i < page->header.slots_used; i++)
        if (__atomic_load_n(&page->slots[i].thread, __ATOMIC_RELAXED) == thread)
            __atomic_store_n(&page->slots[i].thread, -thread, __ATOMIC_RELEASE);
}

static void prepare(void) {
    pthread_atfork(NULL, NULL, forget_page_in_child);
    open_page();
}

static void raise_to(uint32_t *value, uint32_t least) {
    uint32_t old = __atomic_load_n(value, __ATOMIC_RELAXED);
    while (old < least &&
           !__atomic_compare_exchange_n(value, &old, least, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

struct frame_call *claim_slot(void) {
    static pthread_once_t prepared = PTHREAD_ONCE_INIT;
    pthread_once(&prepared, prepare);
    for (uint32_t i = 0; page != NULL && i < DIAG_SLOTS; i++) {
        struct frame_call *slot = (struct frame_call *)&page->slots[i];
        int32_t holder = __atomic_load_n(&slot->holder, __ATOMIC_RELAXED);
        /* A fiber that its thread left in a callback may yet go on with its call. */
        if (holder <= 0 && slot->turn % 2 == 0 &&
            __atomic_compare_exchange_n(&slot->holder, &holder, gettid(), false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            if (holder == 0) /* just below the wrap, so that tests cross it */
                ((turn_half *)&slot->turn)[CALLS] = UINT32_MAX - 2;
            raise_to(&page->header.slots_used, i + 1);
            return slot;
        }
    }
    return NULL;
}
