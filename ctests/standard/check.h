/* What every program here shares: checks, and the line that reports success.
 * MPI calls need no check of their own, because errors are fatal by default. */
#ifndef CHECK_H
#define CHECK_H

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The standard ABI has no Fortran, and converts handles to plain integers. */
#ifdef MPI_ABI_VERSION
#define MPI_Fint int
#define MPI_Comm_c2f MPI_Comm_toint
#define MPI_Comm_f2c MPI_Comm_fromint
#define MPI_Errhandler_c2f MPI_Errhandler_toint
#define MPI_Errhandler_f2c MPI_Errhandler_fromint
#define MPI_File_c2f MPI_File_toint
#define MPI_File_f2c MPI_File_fromint
#define MPI_Group_c2f MPI_Group_toint
#define MPI_Group_f2c MPI_Group_fromint
#define MPI_Info_c2f MPI_Info_toint
#define MPI_Info_f2c MPI_Info_fromint
#define MPI_Message_c2f MPI_Message_toint
#define MPI_Message_f2c MPI_Message_fromint
#define MPI_Op_c2f MPI_Op_toint
#define MPI_Op_f2c MPI_Op_fromint
#define MPI_Request_c2f MPI_Request_toint
#define MPI_Request_f2c MPI_Request_fromint
#define MPI_Type_c2f MPI_Type_toint
#define MPI_Type_f2c MPI_Type_fromint
#define MPI_Win_c2f MPI_Win_toint
#define MPI_Win_f2c MPI_Win_fromint
#endif

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define CHECK_EQ(got, want) check_equal((long long)(got), (long long)(want), #got, __FILE__, __LINE__)
#define CHECK_CLASS(code, want) check_equal(class_of(code), (want), #code, __FILE__, __LINE__)

/* Compares the start of an array with the values that follow it. */
#define CHECK_ARRAY(array, ...)                                                                              \
    do {                                                                                                     \
        const long long wanted[] = {__VA_ARGS__};                                                            \
        for (int element = 0; element < LENGTH(wanted); element++)                                           \
            CHECK_EQ((array)[element], wanted[element]);                                                     \
    } while (0)

#define CHECK_STATUS(status, source, tag, type, count)                                                       \
    do {                                                                                                     \
        CHECK_EQ((status).MPI_SOURCE, source);                                                               \
        CHECK_EQ((status).MPI_TAG, tag);                                                                     \
        CHECK_EQ(count_of(&(status), type), count);                                                          \
    } while (0)

#define CHECK_EMPTY_STATUS(status) CHECK_STATUS(status, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_BYTE, 0)

/* In MPI_COMM_WORLD; left and right are this rank's neighbours in a ring. */
static int rank, size, left, right;
static char current_case[256];

/* Names the case in hand, for the message of a check that fails. */
__attribute__((format(printf, 1, 2))) static inline void describe(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

static inline void check_equal(long long got, long long want, const char *text, const char *file, int line) {
    if (got == want)
        return;
    fprintf(stderr, "%s:%d: rank %d of %d: %s is %lld, want %lld [%s]\n", file, line, rank, size, text, got,
            want, current_case);
    exit(1);
}

static inline int count_of(const MPI_Status *status, MPI_Datatype type) {
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

static inline int class_of(int code) {
    int error_class;
    MPI_Error_class(code, &error_class);
    return error_class;
}

static inline int rank_in(MPI_Comm comm) {
    int result;
    MPI_Comm_rank(comm, &result);
    return result;
}

static inline int size_of(MPI_Comm comm) {
    int result;
    MPI_Comm_size(comm, &result);
    return result;
}

static inline void *allocate(size_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    CHECK(memory != NULL);
    return memory;
}

/* MPICH checks these tests, but departs from the standard in a few places. Each
 * use of this names one, and excuses no other library. */
static inline int running_on_mpich(void) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    return strncmp(version, "MPICH", 5) == 0;
}

/* For programs that initialize MPI themselves; the others call start_test. */
static inline void find_place(void) {
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
}

static inline void start_test(int *argc, char ***argv) {
    MPI_Init(argc, argv);
    find_place();
}

/* Finalizes, and reports how many ranks got this far and on which library. */
static inline int finish_test(void) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int one = 1, joined = 0, length;
    MPI_Reduce(&one, &joined, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Get_library_version(version, &length);
    CHECK_EQ(MPI_Finalize(), MPI_SUCCESS);
    if (rank == 0)
        printf("passed on %d ranks of %.*s\n", joined, (int)strcspn(version, "\n"), version);
    return 0;
}

#endif
