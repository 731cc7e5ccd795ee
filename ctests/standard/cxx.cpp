// C++ programs use the C interface: the C++ datatypes, handles owned by objects,
// and an error handler that throws.
#include "check.h"

#include <complex>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace {

struct MpiError : std::runtime_error {
    explicit MpiError(int code) : std::runtime_error("MPI call failed"), code(code) {}
    int code;
};

class ThrowingComm {
  public:
    ThrowingComm() {
        MPI_Errhandler handler;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_create_errhandler(raise, &handler);
        MPI_Comm_set_errhandler(comm, handler);
        MPI_Errhandler_free(&handler);
    }
    ThrowingComm(const ThrowingComm &) = delete;
    ThrowingComm &operator=(const ThrowingComm &) = delete;
    ~ThrowingComm() { MPI_Comm_free(&comm); }
    operator MPI_Comm() const { return comm; }

  private:
    static void raise(MPI_Comm *, int *code, ...) { throw MpiError(*code); }
    MPI_Comm comm;
};

template <typename Real> void testComplexSum(MPI_Datatype type) {
    std::complex<Real> mine(1, static_cast<Real>(rank)), sum;
    MPI_Allreduce(&mine, &sum, 1, type, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sum.real(), size);
    CHECK_EQ(sum.imag(), size * (size - 1) / 2);
}

void testBool() {
    bool mine[] = {true, rank == 0, false}, all[3];
    MPI_Allreduce(mine, all, 3, MPI_CXX_BOOL, MPI_LAND, MPI_COMM_WORLD);
    CHECK_ARRAY(all, true, size == 1, false);
}

void testExceptionsLeaveMpiUsable() {
    ThrowingComm comm;
    int caught = 0;
    for (int attempt = 0; attempt < 3; attempt++) {
        try {
            MPI_Send(&rank, 1, MPI_INT, size, 0, comm);
        } catch (const MpiError &error) {
            CHECK_CLASS(error.code, MPI_ERR_RANK);
            caught++;
        }
    }
    CHECK_EQ(caught, 3);

    std::vector<int> ranks(size), want(size);
    std::iota(want.begin(), want.end(), 0);
    MPI_Allgather(&rank, 1, MPI_INT, ranks.data(), 1, MPI_INT, comm);
    CHECK(ranks == want);
}

} // namespace

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    testComplexSum<float>(MPI_CXX_FLOAT_COMPLEX);
    testComplexSum<double>(MPI_CXX_DOUBLE_COMPLEX);
    testComplexSum<long double>(MPI_CXX_LONG_DOUBLE_COMPLEX);
    testBool();
    testExceptionsLeaveMpiUsable();
    return finish_test();
}
