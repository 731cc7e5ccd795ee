/* The calls that MPI 3.0 removed and old programs still make, and a few that belong nowhere else. */
#include "check.h"

static void check_bounds(MPI_Datatype type, MPI_Aint want_lb, MPI_Aint want_ub) {
    MPI_Aint lb, ub, extent;
    MPI_Type_lb(type, &lb);
    MPI_Type_ub(type, &ub);
    MPI_Type_extent(type, &extent);
    CHECK_EQ(lb, want_lb);
    CHECK_EQ(ub, want_ub);
    CHECK_EQ(extent, want_ub - want_lb);
}

/* Receives three ints that the left neighbour picks out of 0 to 9, and frees the type. */
static void pick(MPI_Datatype type, int *picked) {
    int values[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    MPI_Type_commit(&type);
    MPI_Sendrecv(values, 1, type, right, 0, picked, 3, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
}

static void test_old_constructors(void) {
    int picked[3];
    MPI_Aint first, last;
    MPI_Datatype type;
    MPI_Address(&picked[0], &first);
    MPI_Address(&picked[2], &last);
    CHECK_EQ(last - first, 8);

    MPI_Type_hvector(3, 1, 12, MPI_INT, &type);
    check_bounds(type, 0, 28);
    pick(type, picked);
    CHECK_ARRAY(picked, 0, 3, 6);

    MPI_Type_hindexed(2, (int[]){1, 2}, (MPI_Aint[]){32, 4}, MPI_INT, &type);
    check_bounds(type, 4, 36);
    pick(type, picked);
    CHECK_ARRAY(picked, 8, 1, 2);

    MPI_Type_struct(3, (int[]){1, 3, 1}, (MPI_Aint[]){-8, 16, 100}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB},
                    &type);
    check_bounds(type, -8, 100);
    pick(type, picked);
    CHECK_ARRAY(picked, 4, 5, 6);
}

static int handled;

static void count_error(MPI_Comm *comm, int *code, ...) {
    handled += *comm == MPI_COMM_SELF && *code == MPI_ERR_OTHER;
}

static void test_old_error_handlers(void) {
    MPI_Errhandler made, current;
    MPI_Errhandler_create(count_error, &made);
    MPI_Errhandler_set(MPI_COMM_SELF, made);
    MPI_Errhandler_get(MPI_COMM_SELF, &current);
    CHECK(current == made);
    MPI_Errhandler_free(&made);
    MPI_Errhandler_free(&current);
    MPI_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_OTHER);
    CHECK_EQ(handled, 1);
}

static void test_rare_calls(void) {
    MPI_Comm parent = MPI_COMM_WORLD;
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);

    MPI_Datatype pair;
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &pair);
    CHECK(pair == MPI_DOUBLE_INT);

    MPI_Status status = {0};
    MPI_Count elements;
    MPI_Status_set_elements_c(&status, MPI_INT, (MPI_Count)5 << 32);
    MPI_Get_elements_c(&status, MPI_INT, &elements);
    CHECK_EQ(elements, (MPI_Count)5 << 32);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_old_constructors();
    test_old_error_handlers();
    test_rare_calls();
    return finish_test();
}
