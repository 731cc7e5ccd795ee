/* Attributes on communicators and datatypes, and their callbacks. */
#include "check.h"

static int slots[4];  /* attribute values point here */
static int deletions; /* also the callbacks' extra state */
static void *last_deleted;

static int record_deletion(void *value, void *state) {
    CHECK(state == &deletions);
    deletions++;
    last_deleted = value;
    return MPI_SUCCESS;
}

/* The copy points to the next slot. */
static int copy_next(void *state, void *in, void *out, int *keep) {
    CHECK(state == &deletions);
    *(int **)out = (int *)in + 1;
    *keep = 1;
    return MPI_SUCCESS;
}

static void *comm_attribute(MPI_Comm comm, int key) {
    void *value;
    int found;
    MPI_Comm_get_attr(comm, key, &value, &found);
    return found ? value : NULL;
}

static int copy_comm(MPI_Comm comm, int key, void *state, void *in, void *out, int *keep) {
    CHECK(comm_attribute(comm, key) == in); /* a callback may call MPI */
    return copy_next(state, in, out, keep);
}

static int delete_comm(MPI_Comm comm, int key, void *value, void *state) {
    CHECK(size_of(comm) == size && key != MPI_KEYVAL_INVALID);
    return record_deletion(value, state);
}

static void test_set_replace_delete(void) {
    describe("set, replace and delete");
    int key;
    deletions = 0;
    MPI_Comm_create_keyval(copy_comm, delete_comm, &key, &deletions);
    CHECK(comm_attribute(MPI_COMM_WORLD, key) == NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &slots[0]);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &slots[1]);
    CHECK(deletions == 1 && last_deleted == &slots[0]);
    CHECK(comm_attribute(MPI_COMM_WORLD, key) == &slots[1]);
    CHECK(comm_attribute(MPI_COMM_SELF, key) == NULL);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    CHECK(deletions == 2 && last_deleted == &slots[1]);
    CHECK(comm_attribute(MPI_COMM_WORLD, key) == NULL);
    MPI_Comm_free_keyval(&key);
    CHECK_EQ(key, MPI_KEYVAL_INVALID);
}

static void test_copying(void) {
    describe("copying");
    int keys[3];
    MPI_Comm parent, children[3];
    MPI_Request request;
    deletions = 0;
    MPI_Comm_create_keyval(copy_comm, delete_comm, &keys[0], &deletions);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keys[1], NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keys[2], NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    for (int i = 0; i < 3; i++)
        MPI_Comm_set_attr(parent, keys[i], &slots[0]);

    MPI_Comm_dup(parent, &children[0]);
    MPI_Comm_split(parent, 0, 0, &children[2]);
    MPI_Comm_idup(parent, &children[1], &request);
    MPI_Comm_set_attr(parent, keys[1], &slots[3]); /* too late for the idup */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2; i++) {
        CHECK(comm_attribute(children[i], keys[0]) == &slots[1]);
        CHECK(comm_attribute(children[i], keys[1]) == &slots[0]);
        CHECK(comm_attribute(children[i], keys[2]) == NULL);
    }
    CHECK(comm_attribute(children[2], keys[1]) == NULL);

    /* A freed key lives on while attributes use it. */
    for (int i = 0; i < 3; i++)
        MPI_Comm_free_keyval(&keys[i]);
    for (int i = 0; i < 3; i++)
        MPI_Comm_free(&children[i]);
    CHECK(deletions == 2 && last_deleted == &slots[1]);
    MPI_Comm_free(&parent);
    CHECK(deletions == 3 && last_deleted == &slots[0]);
}

static int refuse_copy(MPI_Comm comm, int key, void *state, void *in, void *out, int *keep) {
    (void)comm, (void)key, (void)state, (void)in, (void)out;
    *keep = 0;
    return MPI_ERR_OTHER;
}

static void test_failing_callback_fails_the_call(void) {
    describe("a failing copy callback");
    int key;
    MPI_Comm parent, child;
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    MPI_Comm_set_errhandler(parent, MPI_ERRORS_RETURN);
    MPI_Comm_create_keyval(refuse_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(parent, key, NULL);
    CHECK(MPI_Comm_dup(parent, &child) != MPI_SUCCESS);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_free(&parent);
}

/* Libraries keep a private communicator in an attribute, and free it from the callback. */
static int free_inner(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)state;
    return MPI_Comm_free(value);
}

static void test_nested_free(void) {
    describe("a delete callback that frees a communicator");
    int key;
    MPI_Comm outer, inner;
    MPI_Comm_dup(MPI_COMM_WORLD, &outer);
    MPI_Comm_dup(outer, &inner);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &key, NULL);
    MPI_Comm_set_attr(outer, key, &inner);
    MPI_Comm_free(&outer);
    CHECK(inner == MPI_COMM_NULL);
    MPI_Comm_free_keyval(&key);
}

static int copy_type(MPI_Datatype type, int key, void *state, void *in, void *out, int *keep) {
    CHECK(type == MPI_INT && key != MPI_KEYVAL_INVALID);
    return copy_next(state, in, out, keep);
}

static int delete_type(MPI_Datatype type, int key, void *value, void *state) {
    CHECK(type != MPI_DATATYPE_NULL && key != MPI_KEYVAL_INVALID);
    return record_deletion(value, state);
}

static void test_datatypes(void) {
    describe("datatypes");
    int keys[2], found;
    void *value;
    MPI_Datatype copy;
    deletions = 0;
    MPI_Type_create_keyval(copy_type, delete_type, &keys[0], &deletions);
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &keys[1], NULL);
    for (int i = 0; i < 2; i++)
        MPI_Type_set_attr(MPI_INT, keys[i], &slots[0]);
    MPI_Type_dup(MPI_INT, &copy);
    for (int i = 0; i < 2; i++) {
        MPI_Type_get_attr(copy, keys[i], &value, &found);
        CHECK(found && value == &slots[1 - i]);
        MPI_Type_delete_attr(MPI_INT, keys[i]);
        MPI_Type_get_attr(MPI_INT, keys[i], &value, &found);
        CHECK(!found);
        MPI_Type_free_keyval(&keys[i]);
    }
    MPI_Type_free(&copy);
    CHECK(deletions == 2 && last_deleted == &slots[1]);
}

static void test_deprecated_names(void) {
    describe("the MPI-1 names");
    int key, found;
    void *value;
    MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, &key, NULL);
    MPI_Attr_put(MPI_COMM_WORLD, key, &slots[2]);
    MPI_Attr_get(MPI_COMM_WORLD, key, &value, &found);
    CHECK(found && value == &slots[2] && comm_attribute(MPI_COMM_WORLD, key) == value);
    MPI_Attr_delete(MPI_COMM_WORLD, key);
    CHECK(comm_attribute(MPI_COMM_WORLD, key) == NULL);
    MPI_Keyval_free(&key);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_set_replace_delete();
    test_copying();
    test_failing_callback_fails_the_call();
    test_nested_free();
    test_datatypes();
    test_deprecated_names();
    return finish_test();
}
