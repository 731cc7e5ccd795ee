/* Reports the TCP segments with data that rank 0 sends and gets for each short epoch. */
#include "onesided.h"
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

enum { TARGET = 1, ROUNDS = 500 };

static struct tcp_info segments(void) {
    struct tcp_info total = {0}, one;
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &one, &(socklen_t){sizeof one}) == 0) {
            total.tcpi_data_segs_out += one.tcpi_data_segs_out;
            total.tcpi_data_segs_in += one.tcpi_data_segs_in;
        }
    return total;
}

static void measure(struct window *w, int lock_type) {
    struct tcp_info before = segments();
    for (int round = 0; round < ROUNDS; round++) {
        long value = -1;
        MPI_Win_lock(lock_type, TARGET, 0, w->win);
        MPI_Get(&value, 1, MPI_LONG, LONG_AT(w, TARGET, 0), w->win);
        MPI_Win_unlock(TARGET, w->win);
        CHECK_EQ(value, TARGET);
    }
    struct tcp_info after = segments();
    report("segments", (after.tcpi_data_segs_out - before.tcpi_data_segs_out) / (double)ROUNDS);
    report("segments", (after.tcpi_data_segs_in - before.tcpi_data_segs_in) / (double)ROUNDS);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    for (enum flavor flavor = 0; flavor < SHARED; flavor++) {
        struct window w = open_window_on(MPI_COMM_WORLD, flavor, sizeof(long));
        *(long *)w.base = rank;
        meet(&w);
        if (rank == 0) {
            measure(&w, MPI_LOCK_SHARED);
            measure(&w, MPI_LOCK_EXCLUSIVE);
        }
        close_window(&w);
    }
    return finish_test();
}
