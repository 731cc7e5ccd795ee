/* A window of any flavor, and epochs of any kind on it, behind one interface. */
#ifndef WINDOW_H
#define WINDOW_H

#include "check.h"

/* Calls a function or its large-count form, which Open MPI 5.0 lacks. */
#if MPI_VERSION >= 4
#define NARROW_OR_WIDE(wide, function, ...) ((wide) ? function##_c(__VA_ARGS__) : function(__VA_ARGS__))
#else
#define NARROW_OR_WIDE(wide, function, ...) ((void)(wide), function(__VA_ARGS__))
#endif

enum { MOST_RANKS = 64 };

/* The first two are MPI_Win_create, over malloc's memory and over MPI_Alloc_mem's. */
enum flavor { OWN_MEMORY, ALLOC_MEM, ALLOCATED, DYNAMIC, SHARED, FLAVORS };

enum epoch { FENCE, PSCW, LOCK_EXCLUSIVE, LOCK_SHARED, LOCK_ALL, EPOCHS };

struct window {
    MPI_Win win;
    MPI_Comm comm;
    enum flavor flavor;
    int me, ranks, previous, next; /* in comm */
    void *base;
    struct {
        MPI_Aint start, unit;
    } of[MOST_RANKS];
};

static inline const char *flavor_name(enum flavor flavor) {
    return (const char *[]){"own", "alloc_mem", "allocated", "dynamic", "shared"}[flavor];
}

static inline const char *epoch_name(enum epoch epoch) {
    return (const char *[]){"fence", "PSCW", "exclusive lock", "shared lock", "lock_all"}[epoch];
}

/* Orders this rank's loads and stores in its window with the others' accesses, outside any epoch. */
static inline void meet(struct window *w) {
    MPI_Win_lock(MPI_LOCK_SHARED, w->me, 0, w->win);
    MPI_Win_unlock(w->me, w->win);
    MPI_Barrier(w->comm);
}

/* The window starts as zeros, and each rank has a displacement unit of its own. Its ranks are those of
 * `parent`, in order, but a shared window has only those of one host. */
static inline struct window open_window_on(MPI_Comm parent, enum flavor flavor, MPI_Aint bytes) {
    struct window w = {.flavor = flavor};
    if (flavor == SHARED)
        MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &w.comm);
    else
        MPI_Comm_dup(parent, &w.comm);
    w.me = rank_in(w.comm), w.ranks = size_of(w.comm);
    w.previous = (w.me + w.ranks - 1) % w.ranks, w.next = (w.me + 1) % w.ranks;
    CHECK(w.ranks <= MOST_RANKS);

    int unit = flavor == DYNAMIC ? 1 : 8 >> w.me % 4, wide = w.me % 2;
    if (flavor == ALLOC_MEM)
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &w.base);
    else if (flavor == OWN_MEMORY || flavor == DYNAMIC)
        w.base = allocate(bytes);
    w.of[w.me].unit = unit;
    if (flavor == ALLOCATED) {
        NARROW_OR_WIDE(wide, MPI_Win_allocate, bytes, unit, MPI_INFO_NULL, w.comm, &w.base, &w.win);
    } else if (flavor == SHARED) {
        NARROW_OR_WIDE(wide, MPI_Win_allocate_shared, bytes, unit, MPI_INFO_NULL, w.comm, &w.base, &w.win);
    } else if (flavor == DYNAMIC) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, w.comm, &w.win);
        MPI_Win_attach(w.win, w.base, bytes);
        MPI_Get_address(w.base, &w.of[w.me].start);
    } else {
        NARROW_OR_WIDE(wide, MPI_Win_create, w.base, bytes, unit, MPI_INFO_NULL, w.comm, &w.win);
    }
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, w.of, 2, MPI_AINT, w.comm);
    if (bytes > 0)
        memset(w.base, 0, bytes);
    meet(&w);
    return w;
}

/* Numbers the ranks backwards, so that a mix-up with the world's shows. */
static inline struct window open_window(enum flavor flavor, MPI_Aint bytes) {
    MPI_Comm backwards;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
    struct window w = open_window_on(backwards, flavor, bytes);
    MPI_Comm_free(&backwards);
    return w;
}

static inline void close_window(struct window *w) {
    if (w->flavor == DYNAMIC) {
        MPI_Barrier(w->comm);
        MPI_Win_detach(w->win, w->base);
    }
    MPI_Win_free(&w->win);
    CHECK(w->win == MPI_WIN_NULL);
    if (w->flavor == ALLOC_MEM)
        MPI_Free_mem(w->base);
    else if (w->flavor == OWN_MEMORY || w->flavor == DYNAMIC)
        free(w->base);
    MPI_Comm_free(&w->comm);
}

/* The displacement of a byte offset, which must be a multiple of 8. */
static inline MPI_Aint at(const struct window *w, int target, MPI_Aint offset) {
    return w->of[target].start + offset / w->of[target].unit;
}

/* Calls MPI_Win_post or MPI_Win_start with a group that is freed at once. */
static inline void open_to(int (*function)(MPI_Group, int, MPI_Win), const struct window *w, int count,
                           const int *ranks, int assertion) {
    MPI_Group all, some;
    MPI_Win_get_group(w->win, &all);
    MPI_Group_incl(all, count, ranks, &some);
    function(some, assertion, w->win);
    MPI_Group_free(&some);
    MPI_Group_free(&all);
}

/* Lets every rank access the next, and see what that one has stored. */
static inline void begin_epoch(struct window *w, enum epoch epoch) {
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    } else if (epoch == PSCW) {
        open_to(MPI_Win_post, w, 1, &w->previous, 0);
        open_to(MPI_Win_start, w, 1, &w->next, 0);
    } else {
        meet(w);
        if (epoch == LOCK_ALL)
            MPI_Win_lock_all(0, w->win);
        else
            MPI_Win_lock(epoch == LOCK_SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    }
}

/* Afterwards each rank can load what was done to its window. */
static inline void end_epoch(struct window *w, enum epoch epoch) {
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    } else if (epoch == PSCW) {
        MPI_Win_complete(w->win);
        MPI_Win_wait(w->win);
    } else {
        if (epoch == LOCK_ALL)
            MPI_Win_unlock_all(w->win);
        else
            MPI_Win_unlock(w->next, w->win);
        MPI_Barrier(w->comm);
        meet(w);
    }
}

/* Gives each test a fresh window of each flavor. */
static inline void on_every_flavor(const char *name, void (*test)(struct window *), MPI_Aint bytes) {
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        describe("%s, %s window", name, flavor_name(flavor));
        struct window w = open_window(flavor, bytes);
        test(&w);
        close_window(&w);
    }
}

#define ON_EVERY_FLAVOR(test, bytes) on_every_flavor(#test, test, bytes)

#endif
