/* Attributes, names and hints. */
#include "wide.h"
#include <string.h>
#define FAMILY "attributes"

static int key, type_key;
static MPI_Info info;

static void attach(void) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(duplicate, key, out);
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &type_key, NULL);
    MPI_Type_set_attr(MPI_DOUBLE, type_key, out);
    MPI_Info_create(&info);
    MPI_Info_set(info, "colour", "grey");
}

static void detach(void) {
    MPI_Info_free(&info);
    MPI_Type_delete_attr(MPI_DOUBLE, type_key);
    MPI_Type_free_keyval(&type_key);
    MPI_Comm_delete_attr(duplicate, key);
    MPI_Comm_free_keyval(&key);
}

static const struct fixture attached = {.open = attach, .close = detach};

static void *attribute(MPI_Comm comm, int keyval) {
    void *value;
    int found;
    MPI_Comm_get_attr(comm, keyval, &value, &found);
    return found ? value : NULL;
}

CASE("Comm_get_attr, MPI_TAG_UB", LOCAL) { expect(*(int *)attribute(WORLD, MPI_TAG_UB) >= 32767); }
CASE("Comm_get_attr", LOCAL, .fixture = &attached) { expect(attribute(duplicate, key) == out); }
CASE("Comm_get_attr, absent", LOCAL, .fixture = &attached) { expect(!attribute(ring, key)); }

CASE("Comm_set_attr, Comm_get_attr", LOCAL, .fixture = &attached) {
    static int turn;
    turn ^= 1;
    MPI_Comm_set_attr(duplicate, key, in + turn);
    expect(attribute(duplicate, key) == in + turn);
}

CASE("Type_get_attr", LOCAL, .fixture = &attached) {
    void *value = NULL;
    int found;
    MPI_Type_get_attr(MPI_DOUBLE, type_key, &value, &found);
    expect(found && value == out);
}

static int deletions;

static int count_deletion(MPI_Comm comm, int keyval, void *value, void *state) {
    (void)comm, (void)keyval, (void)value, (void)state;
    deletions++;
    return MPI_SUCCESS;
}

static void make_key(void) { MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_deletion, &key, NULL); }
static void free_key(void) { MPI_Comm_free_keyval(&key); }
static const struct fixture with_callback = {.open = make_key, .close = free_key};

CASE("Comm_set_attr, Comm_delete_attr with a callback", LOCAL, .fixture = &with_callback) {
    deletions = 0;
    MPI_Comm_set_attr(duplicate, key, out);
    MPI_Comm_delete_attr(duplicate, key);
    expect(deletions == 1);
}

CASE("Comm_create_keyval, Comm_free_keyval", LOCAL) {
    make_key();
    expect(key != MPI_KEYVAL_INVALID);
    free_key();
}

CASE("Comm_set_name, Comm_get_name", LOCAL) {
    char name[MPI_MAX_OBJECT_NAME];
    int length = 0;
    MPI_Comm_set_name(duplicate, "copy");
    MPI_Comm_get_name(duplicate, name, &length);
    expect(length == 4);
}

CASE("Comm_get_errhandler, Comm_set_errhandler, Errhandler_free", LOCAL) {
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(duplicate, &handler);
    expect(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(duplicate, handler);
    MPI_Errhandler_free(&handler);
}

CASE("Info_get", LOCAL, .fixture = &attached) {
    char value[16];
    int found;
    MPI_Info_get(info, "colour", sizeof value - 1, value, &found);
    expect(found && strcmp(value, "grey") == 0);
}

CASE("Info_set, Info_get_nkeys", LOCAL, .fixture = &attached) {
    int keys = 0;
    MPI_Info_set(info, "colour", "brown");
    MPI_Info_get_nkeys(info, &keys);
    expect(keys == 1);
}

CASE("Info_dup, Info_free", LOCAL, .fixture = &attached) {
    MPI_Info copy = info;
    MPI_Info_dup(info, &copy);
    expect(copy != info);
    MPI_Info_free(&copy);
}
