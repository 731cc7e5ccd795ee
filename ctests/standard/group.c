/* Groups: their members and the order of those. */
#include "check.h"

static MPI_Group world;

/* Checks a group against a list of world ranks, and frees it. */
static void check_members(MPI_Group group, int count, const int *members) {
    int group_size, my_rank, want_rank = MPI_UNDEFINED, relation;
    MPI_Group_size(group, &group_size);
    CHECK_EQ(group_size, count);
    for (int i = 0, in_world; i < count; i++) {
        MPI_Group_translate_ranks(group, 1, &i, world, &in_world);
        CHECK_EQ(in_world, members[i]);
        want_rank = members[i] == rank ? i : want_rank;
    }
    MPI_Group_rank(group, &my_rank);
    CHECK_EQ(my_rank, want_rank);
    MPI_Group_compare(group, MPI_GROUP_EMPTY, &relation);
    CHECK_EQ(relation, count == 0 ? MPI_IDENT : MPI_UNEQUAL);
    MPI_Group_free(&group);
    CHECK(group == MPI_GROUP_NULL);
}

struct list {
    int count, *ranks;
};

static struct list new_list(void) { return (struct list){0, allocate(2 * size * sizeof(int))}; }

static struct list range(int first, int step) {
    struct list list = new_list();
    for (int r = first; r >= 0 && r < size; r += step)
        list.ranks[list.count++] = r;
    return list;
}

static int contains(struct list list, int wanted) {
    for (int i = 0; i < list.count; i++)
        if (list.ranks[i] == wanted)
            return 1;
    return 0;
}

/* Appends the members of `from` that are (or are not) in `filter`. */
static struct list append(struct list to, struct list from, struct list filter, int present) {
    for (int i = 0; i < from.count; i++)
        if (contains(filter, from.ranks[i]) == present)
            to.ranks[to.count++] = from.ranks[i];
    return to;
}

static void check_against(MPI_Group group, struct list want) {
    check_members(group, want.count, want.ranks);
    free(want.ranks);
}

static void test_selection(int first, int step) {
    describe("ranks from %d by %d", first, step);
    struct list chosen = range(first, step), all = range(0, 1);
    int triplet[1][3] = {{first, step > 0 ? size - 1 : 0, step}};
    MPI_Group group;
    MPI_Group_incl(world, chosen.count, chosen.ranks, &group);
    check_members(group, chosen.count, chosen.ranks);
    MPI_Group_range_incl(world, 1, triplet, &group);
    check_members(group, chosen.count, chosen.ranks);
    MPI_Group_excl(world, chosen.count, chosen.ranks, &group);
    check_against(group, append(new_list(), all, chosen, 0));
    MPI_Group_range_excl(world, 1, triplet, &group);
    check_against(group, append(new_list(), all, chosen, 0));
    free(chosen.ranks);
    free(all.ranks);
}

static void test_set_operations(struct list a, struct list b) {
    describe("set operations on %d and %d ranks", a.count, b.count);
    MPI_Group first, second, result;
    MPI_Group_incl(world, a.count, a.ranks, &first);
    MPI_Group_incl(world, b.count, b.ranks, &second);
    MPI_Group_union(first, second, &result);
    check_against(result, append(append(new_list(), a, a, 1), b, a, 0));
    MPI_Group_intersection(first, second, &result);
    check_against(result, append(new_list(), a, b, 1));
    MPI_Group_difference(first, second, &result);
    check_against(result, append(new_list(), a, b, 0));
    check_against(first, a);
    check_against(second, b);
}

static void test_compare_and_translate(void) {
    describe("comparison and translation");
    MPI_Group rotated, last;
    int relation, translated[3], ranges[2][3] = {{size - 1, size - 1, 1}, {0, size - 2, 1}};
    MPI_Group_range_incl(world, size > 1 ? 2 : 1, ranges, &rotated);
    MPI_Group_compare(world, rotated, &relation);
    CHECK_EQ(relation, size > 1 ? MPI_SIMILAR : MPI_IDENT);
    MPI_Group_range_incl(world, 1, ranges, &last);
    MPI_Group_translate_ranks(world, 3, (int[]){size - 1, MPI_PROC_NULL, 0}, last, translated);
    CHECK_ARRAY(translated, 0, MPI_PROC_NULL, size > 1 ? MPI_UNDEFINED : 0);
    CHECK(MPI_Group_f2c(MPI_Group_c2f(last)) == last);
    MPI_Group_free(&rotated);
    MPI_Group_free(&last);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (int step = 1; step <= 3; step++) {
        test_selection(0, step);
        test_selection(size - 1, -step);
        test_set_operations(range(size - 1, -step), range(0, 2));
        test_set_operations(range(1, step), range(size - 1, -1));
    }
    test_compare_and_translate();

    MPI_Group self;
    MPI_Comm_group(MPI_COMM_SELF, &self);
    check_members(self, 1, &rank);
    MPI_Group_free(&world);
    return finish_test();
}
