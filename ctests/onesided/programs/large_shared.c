/* Fills a shared window that is far larger than /dev/shm. Then uses the far end of one of over 4 GiB. */
#include "onesided.h"
#include <sys/statvfs.h>

enum { BYTES = 32 << 20 };

static void filled(void) {
    struct statvfs shm;
    CHECK(statvfs("/dev/shm", &shm) == 0 && shm.f_blocks * shm.f_frsize < BYTES / 100);
    struct window w = open_window(SHARED, BYTES + GUARD_BYTES);
    CHECK_EQ(w.ranks, size);
    memset(w.base, GUARD, BYTES + GUARD_BYTES);
    fill_payload(w.base, BYTES, w.me);
    meet(&w);
    MPI_Aint bytes;
    int unit;
    unsigned char *part;
    MPI_Win_shared_query(w.win, w.next, &bytes, &unit, &part);
    CHECK_PAYLOAD(part, BYTES, w.next);
    close_window(&w);
}

static void vast(void) {
    const MPI_Aint longs = (1L << 29) + 1;
    long *mine, out = rank + 1;
    MPI_Win win;
    MPI_Win_allocate_shared(longs * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&out, 1, MPI_LONG, right, longs - 1, 1, MPI_LONG, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(mine[longs - 1], left + 1);
    MPI_Win_free(&win);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    filled();
    vast();
    return finish_test();
}
