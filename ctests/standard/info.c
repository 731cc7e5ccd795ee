/* Info objects. */
#include "check.h"

static int key_count(MPI_Info info) {
    int count;
    MPI_Info_get_nkeys(info, &count);
    return count;
}

/* A null `want` means that the key is absent. */
static void check_value(MPI_Info info, const char *key, const char *want) {
    describe("key \"%.40s\"", key);
    char value[MPI_MAX_INFO_VAL + 1];
    int length = sizeof value, found;
    MPI_Info_get_string(info, key, &length, value, &found);
    CHECK_EQ(found, want != NULL);
    if (!want)
        return;
    CHECK(strcmp(value, want) == 0);
    CHECK_EQ(length, strlen(want) + 1);
    MPI_Info_get_valuelen(info, key, &length, &found);
    CHECK(found && length == (int)strlen(want));
}

static void test_editing(void) {
    MPI_Info info, copy;
    MPI_Info_create(&info);
    CHECK_EQ(key_count(info), 0);
    MPI_Info_set(info, "colour", "grey");
    MPI_Info_set(info, "Colour", "white");
    MPI_Info_set(info, "habitat", "mud flats");
    MPI_Info_set(info, "colour", "brown");
    MPI_Info_dup(info, &copy);
    CHECK_EQ(key_count(copy), 3);
    for (int i = 0; i < 3; i++) {
        char key[MPI_MAX_INFO_KEY + 1], copied_key[MPI_MAX_INFO_KEY + 1];
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get_nthkey(copy, i, copied_key);
        CHECK(strcmp(key, copied_key) == 0);
    }
    MPI_Info_delete(info, "colour");
    CHECK_EQ(key_count(info), 2);
    check_value(info, "colour", NULL);
    check_value(info, "Colour", "white");
    check_value(copy, "colour", "brown");
    check_value(copy, "habitat", "mud flats");
    MPI_Info_free(&info);
    MPI_Info_free(&copy);
    CHECK(info == MPI_INFO_NULL);
}

static void test_short_buffers(MPI_Info info) {
    describe("short buffers");
    char value[] = "#######";
    int length = 0, found;
    MPI_Info_set(info, "key", "abcdef");
    MPI_Info_get_string(info, "key", &length, value, &found);
    CHECK(found && length == 7 && value[0] == '#');
    length = 3; /* counts the terminator */
    MPI_Info_get_string(info, "key", &length, value, &found);
    CHECK(length == 7 && memcmp(value, "ab\0#", 4) == 0);
    MPI_Info_get(info, "key", 6, value, &found); /* does not count it */
    CHECK(found && strcmp(value, "abcdef") == 0);
}

static void test_limits(MPI_Info info) {
    static char key[MPI_MAX_INFO_KEY + 9], value[MPI_MAX_INFO_VAL + 9];
    memset(key, 'k', MPI_MAX_INFO_KEY - 1);
    memset(value, 'v', MPI_MAX_INFO_VAL - 1);
    MPI_Info_set(info, key, value);
    check_value(info, key, value);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Info_set(info, memset(key, 'k', sizeof key - 1), "v"), MPI_ERR_INFO_KEY);
    CHECK_CLASS(MPI_Info_set(info, "k", memset(value, 'v', sizeof value - 1)), MPI_ERR_INFO_VALUE);
    CHECK_CLASS(MPI_Info_delete(info, "absent"), MPI_ERR_INFO_NOKEY);
}

/* Which keys the environment has is up to the library, but not what they say. */
static void check_environment(MPI_Info info) {
    describe("the environment");
    char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    for (int i = 0; i < key_count(info); i++) {
        int length = sizeof value, found;
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get_string(info, key, &length, value, &found);
        CHECK(found);
        if (strcmp(key, "maxprocs") == 0)
            CHECK_EQ(atoi(value), size);
    }
}

int main(int argc, char **argv) {
    /* Info objects work before MPI_Init, and survive it. */
    MPI_Info early, environment;
    MPI_Info_create(&early);
    MPI_Info_set(early, "made", "early");
    start_test(&argc, &argv);
    check_value(early, "made", "early");
    CHECK(MPI_Info_f2c(MPI_Info_c2f(early)) == early);

    test_editing();
    test_short_buffers(early);
    check_environment(MPI_INFO_ENV);
    MPI_Info_create_env(argc, argv, &environment);
    check_environment(environment);
    MPI_Info_free(&environment);
    test_limits(early);
    MPI_Info_free(&early);
    return finish_test();
}
