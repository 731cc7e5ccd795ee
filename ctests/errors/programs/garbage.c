/* Passes bad handles and integers to most of MPI, on one rank, from the seed in its argument. A call must
 * fail with the class of one of its bad arguments, and succeed if it has none. It makes files in its folder.
 */
#include "arguments.h"
#include "services.h"

static void point_to_point(void) {
    TRY(MPI_Send(OUT, PEER, TAG, COMM));
    TRY(MPI_Send_c(OUT, PEER, TAG, COMM));
    TRY(MPI_Ssend(OUT, PEER, TAG, COMM));
    TRY(MPI_Bsend(OUT, PEER, TAG, COMM));
    TRY(MPI_Isend(OUT, PEER, TAG, COMM, &result));
    TRY(MPI_Send_init(OUT, PEER, TAG, COMM, &result));
    TRY(MPI_Recv(IN, PEER, TAG, COMM, &status));
    TRY(MPI_Irecv(IN, PEER, TAG, COMM, &result));
    TRY(MPI_Recv_init(IN, PEER, TAG, COMM, &result));
    TRY(MPI_Sendrecv(OUT, PEER, TAG, IN, PEER, TAG, COMM, &status));
    TRY(MPI_Sendrecv_replace(IN, PEER, TAG, PEER, TAG, COMM, &status));
    TRY(MPI_Probe(PEER, TAG, COMM, &status));
    TRY(MPI_Iprobe(RANK, TAG, COMM, &result, &status));
    TRY(MPI_Improbe(RANK, TAG, COMM, &result, &other, &status));
    TRY(MPI_Mrecv(IN, &(MPI_Message){MPI_MESSAGE_NO_PROC}, &status));
    TRY(MPI_Mrecv(IN, &(MPI_Message){ANY}, &status));
}

static void requests(void) {
    TRY(MPI_Wait(&(int){REQUEST}, &status));
    TRY(MPI_Test(&(int){REQUEST}, &result, &status));
    TRY(MPI_Request_get_status(REQUEST, &result, &status));
    TRY(MPI_Waitall(COUNT, (int[]){REQUEST, REQUEST}, MPI_STATUSES_IGNORE));
    TRY(MPI_Testall(COUNT, (int[]){REQUEST, REQUEST}, &result, MPI_STATUSES_IGNORE));
    TRY(MPI_Waitany(COUNT, (int[]){REQUEST, REQUEST}, &result, &status));
    TRY(MPI_Testsome(COUNT, (int[]){REQUEST, REQUEST}, &result, in, MPI_STATUSES_IGNORE));
    TRY(MPI_Start(&(int){ANY}));
    TRY(MPI_Cancel(&(int){ANY}));
    TRY(MPI_Request_free(&(int){ANY}));
    TRY(MPI_Status_set_elements_x(&status, TYPE, ANY_SIZE));
    TRY(MPI_Get_count(&status, TYPE, &result));
    TRY(MPI_Get_elements(&status, TYPE, &result));
}

static void collectives(void) {
    const int zero[] = {0};
    TRY(MPI_Barrier(COMM));
    TRY(MPI_Bcast(IN, ROOT, COMM));
    TRY(MPI_Bcast_init(IN, ROOT, COMM, INFO, &result));
    TRY(MPI_Gather(OUT, IN, ROOT, COMM));
    TRY(MPI_Gatherv(OUT, in, (int[]){COUNT}, zero, TYPE, ROOT, COMM));
    TRY(MPI_Scatter(OUT, IN, ROOT, COMM));
    TRY(MPI_Scatterv(out, (int[]){COUNT}, zero, TYPE, IN, ROOT, COMM));
    TRY(MPI_Allgather(OUT, IN, COMM));
    TRY(MPI_Ialltoall(OUT, IN, COMM, &result));
    TRY(MPI_Alltoallw(out, (int[]){COUNT}, zero, (int[]){TYPE}, in, (int[]){COUNT}, zero, (int[]){TYPE},
                      COMM));
    TRY(MPI_Neighbor_allgather(OUT, IN, COMM));
    TRY(MPI_Reduce(out, IN, OP, ROOT, COMM));
    TRY(MPI_Allreduce(out, IN, OP, COMM));
    TRY(MPI_Reduce_scatter(out, in, (int[]){COUNT}, TYPE, OP, COMM));
    TRY(MPI_Reduce_scatter_block(out, IN, OP, COMM));
    TRY(MPI_Scan(out, IN, OP, COMM));
    TRY(MPI_Exscan(out, IN, OP, COMM));
    TRY(MPI_Reduce_local(out, IN, OP));
    TRY(MPI_Op_commutative(OP, &result));
}

/* Whatever a constructor accepts must also survive being committed and measured. */
static int settle(int code) {
    if (code == MPI_SUCCESS) {
        CHECK_EQ(MPI_Type_commit(&result), MPI_SUCCESS);
        CHECK_EQ(MPI_Type_size_x(result, &large), MPI_SUCCESS);
        CHECK(large >= 0);
    }
    return code;
}

static void datatypes(void) {
    int order = ONE_OF(MPI_ORDER_C, MPI_ORDER_FORTRAN, MPI_ORDER_C, -1);
    int spread[] = {ONE_OF(MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE, 0)};
    TRY(settle(MPI_Type_contiguous_c(ANY_SIZE, TYPE, &result)));
    TRY(settle(MPI_Type_vector(ANY, ANY, ANY, TYPE, &result)));
    TRY(settle(MPI_Type_create_hvector_c(ANY_SIZE, ANY_SIZE, ANY_SIZE, TYPE, &result)));
    TRY(settle(MPI_Type_indexed(COUNT, ANY_PAIR, ANY_PAIR, TYPE, &result)));
    TRY(settle(MPI_Type_create_indexed_block(COUNT, ANY, ANY_PAIR, TYPE, &result)));
    TRY(settle(
        MPI_Type_create_struct(COUNT, ANY_PAIR, (MPI_Aint[]){0, ANY_SIZE}, (int[]){TYPE, TYPE}, &result)));
    TRY(settle(MPI_Type_create_subarray(COUNT, ANY_PAIR, ANY_PAIR, ANY_PAIR, order, TYPE, &result)));
    TRY(settle(
        MPI_Type_create_darray(ANY, ANY, 1, ANY_PAIR, spread, ANY_PAIR, ANY_PAIR, order, TYPE, &result)));
    TRY(settle(MPI_Type_create_resized(TYPE, ANY_SIZE, ANY_SIZE, &result)));
    TRY(settle(MPI_Type_dup(TYPE, &result)));
    TRY(MPI_Type_create_f90_real(ANY, ANY, &result));
    TRY(MPI_Type_match_size(ANY, ANY, &result));
    TRY(MPI_Type_get_extent(TYPE, &bounds[0], &bounds[1]));
    TRY(MPI_Type_get_envelope(TYPE, &result, &other, &third, in));
    TRY(MPI_Type_get_contents(TYPE, ANY, ANY, ANY, in, bounds, out));
    TRY(MPI_Type_get_name(TYPE_TO_NAME, text, &result));
    TRY(MPI_Type_get_attr(TYPE, ANY, bounds, &result));
    TRY(MPI_Pack_size(ANY, TYPE, COMM, &result));
    TRY(MPI_Pack(OUT, in, sizeof in, &(int){ANY}, COMM));
    TRY(MPI_Unpack(out, sizeof out, &(int){ANY}, IN, COMM));
    TRY(MPI_Pack_external("external32", OUT, in, sizeof in, &(MPI_Aint){ANY_SIZE}));
}

static void groups_and_communicators(void) {
    TRY(MPI_Group_size(GROUP, &result));
    TRY(MPI_Group_union(GROUP, GROUP, &result));
    TRY(MPI_Group_compare(GROUP, GROUP, &result));
    TRY(MPI_Group_incl(GROUP, 1, (int[]){RANK}, &result));
    TRY(MPI_Group_excl(GROUP, COUNT, ANY_PAIR, &result));
    TRY(MPI_Group_range_incl(GROUP, 1, (int[][3]){{ANY, ANY, ANY}}, &result));
    TRY(MPI_Group_translate_ranks(GROUP, 1, (int[]){RANK}, GROUP, in));
    TRY(MPI_Comm_rank(COMM, &result));
    TRY(MPI_Comm_compare(COMM, COMM, &result));
    TRY(MPI_Comm_dup_with_info(COMM, INFO, &result));
    TRY(MPI_Comm_create(COMM, GROUP, &result));
    TRY(MPI_Comm_create_group(COMM, GROUP, TAG, &result));
    TRY(MPI_Comm_split(COMM, ANY, ANY, &result));
    TRY(MPI_Comm_split_type(COMM, ANY, ANY, INFO, &result));
    TRY(MPI_Intercomm_create(COMM, ANY, COMM, negative(), TAG, &result));
    TRY(MPI_Intercomm_merge(COMM, ANY, &result));
    TRY(MPI_Comm_set_errhandler(COMM, HANDLER));
    TRY(MPI_Comm_get_attr(COMM, KEYVAL, bounds, &result));
    TRY(MPI_Comm_set_attr(COMM, ANY, NULL));
    TRY(MPI_Comm_delete_attr(COMM, ANY));
}

static void topologies(void) {
    TRY(MPI_Dims_create(ANY, COUNT, ANY_PAIR));
    TRY(MPI_Cart_create(COMM, COUNT, ANY_PAIR, ANY_PAIR, ANY, &result));
    TRY(MPI_Cart_map(COMM, COUNT, ANY_PAIR, ANY_PAIR, &result));
    TRY(MPI_Cart_sub(COMM, ANY_PAIR, &result));
    TRY(MPI_Cart_rank(COMM, ANY_PAIR, &result));
    TRY(MPI_Cart_coords(COMM, ANY, ANY, in));
    TRY(MPI_Cart_get(COMM, ANY, in, in + 2, in + 4));
    TRY(MPI_Cart_shift(COMM, ANY, ANY, &result, &other));
    TRY(MPI_Graph_create(COMM, 1, (int[]){COUNT}, ANY_PAIR, ANY, &result));
    TRY(MPI_Graph_neighbors(COMM, ANY, ANY, in));
    TRY(MPI_Dist_graph_create(COMM, 1, ANY_PAIR, (int[]){COUNT}, ANY_PAIR, ANY_PAIR, INFO, ANY, &result));
    TRY(MPI_Dist_graph_create_adjacent(COMM, COUNT, ANY_PAIR, ANY_PAIR, COUNT, ANY_PAIR, ANY_PAIR, INFO, 0,
                                       in));
}

static void the_rest(void) {
    TRY(MPI_Info_set(INFO, "key", "value"));
    TRY(MPI_Info_get(INFO, "key", ANY, text, &result));
    TRY(MPI_Info_get_string(INFO, "key", &(int){ANY}, text, &result));
    TRY(MPI_Info_get_nthkey(INFO, ANY, text));
    TRY(MPI_Error_string(ANY, text, &result));
    TRY(MPI_Add_error_code(ANY, &result));
    TRY(MPI_Comm_free(&(int){ANY}));
    TRY(MPI_Type_free(&(int){ANY}));
    TRY(MPI_Group_free(&(int){ANY}));
    TRY(MPI_Op_free(&(int){ANY}));
    TRY(MPI_Info_free(&(int){ANY}));
    TRY(MPI_Errhandler_free(&(int){ANY}));
    TRY(MPI_Comm_free_keyval(&(int){ANY}));
}

static void keep_first(void *from, void *to, int *length, MPI_Datatype *type) {
    (void)type;
    memcpy(to, from, (size_t)*length * sizeof(int));
}

static struct handles create_handles(void) {
    struct handles made;
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){1, 1}, (int[]){1, 0}, 0, &made.comm);
    MPI_Type_contiguous(1, MPI_INT, &made.type);
    MPI_Type_commit(&made.type);
    MPI_Comm_group(made.comm, &made.group);
    MPI_Op_create(keep_first, 0, &made.op);
    MPI_Info_create(&made.info);
    return made;
}

static void free_handles(struct handles doomed) {
    MPI_Comm_free(&doomed.comm);
    MPI_Type_free(&doomed.type);
    MPI_Group_free(&doomed.group);
    MPI_Op_free(&doomed.op);
    MPI_Info_free(&doomed.info);
}

int main(int argc, char **argv) {
    srandom((unsigned)atoi(argv[1]));
    for (int round = 0; round < 20; round++)
        tool_interface();
    start_test(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    free_handles(freed = create_handles());
    live = create_handles();
    prepare_services();
    for (int round = 0; round < 1000; round++) {
        point_to_point();
        requests();
        collectives();
        datatypes();
        groups_and_communicators();
        topologies();
        the_rest();
        if (round % 4 == 0)
            services();
    }
    CHECK(failures > calls / 4 && failures < calls * 9 / 10);
    finish_services();
    finish_test();
    for (int round = 0; round < 20; round++)
        tool_interface();
}
