/* Sizes and names of the predefined types, and types chosen by size or precision. */
#include "check.h"
#include <stdbool.h>
#include <stdint.h>
#include <wchar.h>

#define SCALAR(type, c_type)                                                                                 \
    { type, #type, sizeof(c_type), sizeof(c_type) }
#define PAIR(type, c_type)                                                                                   \
    {                                                                                                        \
        type, #type, sizeof(c_type) + sizeof(int), sizeof(struct {                                           \
            c_type value;                                                                                    \
            int index;                                                                                       \
        })                                                                                                   \
    }

static void check_name(MPI_Datatype type, const char *want) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Type_get_name(type, name, &length);
    CHECK(strcmp(name, want) == 0);
    CHECK_EQ(length, strlen(want));
}

static int bytes_in(MPI_Datatype type) {
    int bytes;
    MPI_Type_size(type, &bytes);
    return bytes;
}

static void test_table(void) {
    const struct {
        MPI_Datatype type;
        const char *name;
        int bytes, extent;
    } table[] = {
        SCALAR(MPI_CHAR, char),
        SCALAR(MPI_SIGNED_CHAR, signed char),
        SCALAR(MPI_UNSIGNED_CHAR, unsigned char),
        SCALAR(MPI_BYTE, char),
        SCALAR(MPI_PACKED, char),
        SCALAR(MPI_WCHAR, wchar_t),
        SCALAR(MPI_SHORT, short),
        SCALAR(MPI_UNSIGNED_SHORT, unsigned short),
        SCALAR(MPI_INT, int),
        SCALAR(MPI_UNSIGNED, unsigned),
        SCALAR(MPI_LONG, long),
        SCALAR(MPI_UNSIGNED_LONG, unsigned long),
        SCALAR(MPI_UNSIGNED_LONG_LONG, unsigned long long),
        SCALAR(MPI_FLOAT, float),
        SCALAR(MPI_DOUBLE, double),
        SCALAR(MPI_LONG_DOUBLE, long double),
        SCALAR(MPI_C_BOOL, bool),
        SCALAR(MPI_INT8_T, int8_t),
        SCALAR(MPI_INT16_T, int16_t),
        SCALAR(MPI_INT32_T, int32_t),
        SCALAR(MPI_INT64_T, int64_t),
        SCALAR(MPI_UINT8_T, uint8_t),
        SCALAR(MPI_UINT16_T, uint16_t),
        SCALAR(MPI_UINT32_T, uint32_t),
        SCALAR(MPI_UINT64_T, uint64_t),
        SCALAR(MPI_C_DOUBLE_COMPLEX, double _Complex),
        SCALAR(MPI_C_LONG_DOUBLE_COMPLEX, long double _Complex),
        SCALAR(MPI_AINT, MPI_Aint),
        SCALAR(MPI_OFFSET, MPI_Offset),
        SCALAR(MPI_COUNT, MPI_Count),
        SCALAR(MPI_INTEGER, MPI_Fint),
        SCALAR(MPI_LOGICAL, MPI_Fint),
        SCALAR(MPI_REAL, float),
        SCALAR(MPI_DOUBLE_PRECISION, double),
        SCALAR(MPI_COMPLEX, float _Complex),
        SCALAR(MPI_CHARACTER, char),
        PAIR(MPI_2INT, int),
        PAIR(MPI_SHORT_INT, short),
        PAIR(MPI_LONG_INT, long),
        PAIR(MPI_FLOAT_INT, float),
        PAIR(MPI_DOUBLE_INT, double),
        PAIR(MPI_LONG_DOUBLE_INT, long double),
    };
    for (int i = 0; i < LENGTH(table); i++) {
        describe("%s", table[i].name);
        MPI_Aint lb, extent;
        MPI_Type_get_extent(table[i].type, &lb, &extent);
        CHECK_EQ(lb, 0);
        CHECK_EQ(extent, table[i].extent);
        CHECK_EQ(bytes_in(table[i].type), table[i].bytes);
        check_name(table[i].type, table[i].name);
        CHECK(MPI_Type_f2c(MPI_Type_c2f(table[i].type)) == table[i].type);
    }
}

static void test_derived_names(void) {
    describe("names of derived types");
    MPI_Datatype type;
    MPI_Type_contiguous(2, MPI_INT, &type);
    check_name(type, "");
    MPI_Type_set_name(type, "two ints");
    check_name(type, "two ints");
    MPI_Type_free(&type);
}

static void check_matched_size(int type_class, int bytes) {
    describe("MPI_Type_match_size of class %d, %d bytes", type_class, bytes);
    MPI_Datatype type;
    MPI_Type_match_size(type_class, bytes, &type);
    CHECK_EQ(bytes_in(type), bytes);
}

static void check_fortran_kind(MPI_Datatype type, int bytes, int want_combiner, int first_argument) {
    int n[3], combiner, arguments[2];
    MPI_Aint no_addresses[1];
    MPI_Datatype no_types[1];
    CHECK_EQ(bytes_in(type), bytes);
    MPI_Type_get_envelope(type, &n[0], &n[1], &n[2], &combiner);
    CHECK_EQ(combiner, want_combiner);
    CHECK_ARRAY(n, combiner == MPI_COMBINER_F90_INTEGER ? 1 : 2, 0, 0);
    MPI_Type_get_contents(type, n[0], 0, 0, arguments, no_addresses, no_types);
    CHECK_EQ(arguments[0], first_argument);
}

static void test_fortran_kinds(void) {
    describe("types by precision and range");
    MPI_Datatype type;
    MPI_Type_create_f90_integer(4, &type);
    check_fortran_kind(type, 2, MPI_COMBINER_F90_INTEGER, 4);
    MPI_Type_create_f90_integer(15, &type);
    check_fortran_kind(type, 8, MPI_COMBINER_F90_INTEGER, 15);
    MPI_Type_create_f90_complex(6, MPI_UNDEFINED, &type);
    check_fortran_kind(type, 8, MPI_COMBINER_F90_COMPLEX, 6);
    MPI_Type_create_f90_real(12, 100, &type);
    check_fortran_kind(type, 8, MPI_COMBINER_F90_REAL, 12);

    /* These count as predefined: they need no commit, and predefined ops apply. */
    double half = 0.5, sum;
    MPI_Allreduce(&half, &sum, 1, type, MPI_SUM, MPI_COMM_WORLD);
    CHECK(sum == 0.5 * size);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_table();
    test_derived_names();
    for (int bytes = 1; bytes <= 8; bytes *= 2)
        check_matched_size(MPI_TYPECLASS_INTEGER, bytes);
    for (int bytes = 4; bytes <= 8; bytes *= 2) {
        check_matched_size(MPI_TYPECLASS_REAL, bytes);
        check_matched_size(MPI_TYPECLASS_COMPLEX, 2 * bytes);
    }
    test_fortran_kinds();
    return finish_test();
}
