/* Messages of mixed and strided types: padding, partial elements, absolute addresses. */
#include "check.h"
#include <stddef.h>

/* 19 bytes of data in 24, so that any chunk boundary falls inside an element. */
struct particle {
    char kind;
    double position[2];
    short charge;
};

static MPI_Datatype particle_type(void) {
    const MPI_Aint offsets[] = {offsetof(struct particle, kind), offsetof(struct particle, position),
                                offsetof(struct particle, charge)};
    MPI_Datatype type;
    MPI_Aint lb, extent;
    MPI_Type_create_struct(3, (int[]){1, 2, 1}, offsets, (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT},
                           &type);
    MPI_Type_get_extent(type, &lb, &extent);
    CHECK_EQ(extent, sizeof(struct particle)); /* rounded up for alignment */
    MPI_Type_commit(&type);
    return type;
}

static struct particle *new_particles(int count, int owner, int padding) {
    struct particle *p = memset(allocate(count * sizeof *p), padding, count * sizeof *p);
    for (int i = 0; i < count; i++) {
        p[i].kind = (char)(i + owner);
        p[i].position[0] = i + 0.25;
        p[i].position[1] = owner - i;
        p[i].charge = (short)(i * 3 + owner);
    }
    return p;
}

/* The type is freed while both requests are pending. */
static void test_structs(int count) {
    describe("%d structs", count);
    struct particle *out = new_particles(count, rank, 1), *in = new_particles(count, 77, 2);
    struct particle *want = new_particles(count, left, 2);
    MPI_Datatype type = particle_type();
    MPI_Request requests[2];
    MPI_Isend(out, count, type, right, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in, count, type, left, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&type);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(memcmp(in, want, count * sizeof *in) == 0);
    free(out);
    free(in);
    free(want);
}

static MPI_Datatype strided_type(int count, int block) {
    MPI_Datatype type;
    MPI_Type_vector(count / block, block, block + 1, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

/* Each side leaves a gap after every block, and the block lengths differ. */
static void test_unlike_strides(int count, int send_block, int receive_block) {
    describe("%d doubles from blocks of %d to blocks of %d", count, send_block, receive_block);
    MPI_Datatype from = strided_type(count, send_block), to = strided_type(count, receive_block);
    double *out = allocate(2 * count * sizeof *out), *in = allocate(2 * count * sizeof *in);
    for (int i = 0; i < count; i++)
        out[i + i / send_block] = i + rank + 1;
    MPI_Sendrecv(out, 1, from, right, 1, in, 1, to, left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++) {
        CHECK_EQ(in[i + i / receive_block], i + left + 1);
        in[i + i / receive_block] = 0;
    }
    for (int i = 0; i < 2 * count; i++)
        CHECK_EQ(in[i], 0);
    MPI_Type_free(&from);
    MPI_Type_free(&to);
    free(out);
    free(in);
}

static void check_elements(const MPI_Status *status, MPI_Datatype type, int want_count, int want_elements) {
    int elements;
    MPI_Count wide;
    CHECK_EQ(count_of(status, type), want_count);
    MPI_Get_count_c(status, type, &wide);
    CHECK_EQ(wide, want_count);
    MPI_Get_elements(status, type, &elements);
    CHECK_EQ(elements, want_elements);
    MPI_Get_elements_x(status, type, &wide);
    CHECK_EQ(wide, want_elements);
    MPI_Get_elements_c(status, type, &wide);
    CHECK_EQ(wide, want_elements);
}

static void test_partial_elements(void) {
    describe("a message that ends inside an element");
    MPI_Datatype whole = particle_type(), prefix, triple = strided_type(3, 1);
    struct particle *out = new_particles(2, rank, 0), *in = new_particles(2, 77, 0);
    const MPI_Aint offsets[] = {0, sizeof *out, sizeof *out + offsetof(struct particle, position)};
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, offsets, (MPI_Datatype[]){whole, MPI_CHAR, MPI_DOUBLE},
                           &prefix);
    MPI_Type_commit(&prefix);
    MPI_Status status;
    MPI_Sendrecv(out, 1, prefix, right, 2, in, 2, whole, left, 2, MPI_COMM_WORLD, &status);
    check_elements(&status, whole, MPI_UNDEFINED, 6);
    CHECK(in[1].kind == 1 + left && in[1].position[1] == 77 - 1);

    double four[] = {1, 2, 3, 4}, spread[10] = {0};
    MPI_Sendrecv(four, 4, MPI_DOUBLE, right, 3, spread, 2, triple, left, 3, MPI_COMM_WORLD, &status);
    check_elements(&status, triple, MPI_UNDEFINED, 4);
    CHECK_ARRAY(spread, 1, 0, 2, 0, 3, 4, 0, 0, 0, 0);

    MPI_Status_set_elements(&status, triple, 6);
    check_elements(&status, triple, 2, 6);
    MPI_Status_set_elements_x(&status, MPI_DOUBLE, 9);
    check_elements(&status, triple, 3, 9);
    MPI_Type_free(&whole);
    MPI_Type_free(&prefix);
    MPI_Type_free(&triple);
    free(out);
    free(in);
}

static void test_absolute_addresses(void) {
    describe("MPI_BOTTOM");
    int on_stack = rank;
    double *on_heap = allocate(2 * sizeof *on_heap);
    MPI_Aint addresses[2], next;
    MPI_Get_address(&on_stack, &addresses[0]);
    MPI_Get_address(&on_heap[0], &addresses[1]);
    MPI_Get_address(&on_heap[1], &next);
    CHECK_EQ(MPI_Aint_diff(next, addresses[1]), sizeof *on_heap);
    CHECK_EQ(MPI_Aint_add(addresses[1], sizeof *on_heap), next);

    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 2}, addresses, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &type);
    MPI_Type_commit(&type);
    on_heap[1] = 10 + rank;
    MPI_Sendrecv_replace(MPI_BOTTOM, 1, type, right, 4, left, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(on_stack == left && on_heap[1] == 10 + left);
    MPI_Bcast(MPI_BOTTOM, 1, type, 0, MPI_COMM_WORLD);
    CHECK(on_stack == size - 1 && on_heap[1] == 10 + size - 1);
    MPI_Type_free(&type);
    free(on_heap);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    for (int count = 1; count < 200000; count *= 7)
        test_structs(count);
    for (int count = 105; count < 500000; count *= 16) {
        test_unlike_strides(count, 1, 1);
        test_unlike_strides(count, 3, 7);
        test_unlike_strides(count, count, 5);
        test_unlike_strides(count, 1, count);
    }
    test_partial_elements();
    test_absolute_addresses();
    return finish_test();
}
