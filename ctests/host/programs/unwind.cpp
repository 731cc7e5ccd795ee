// An error handler may leave by throw or longjmp, and MPI goes on working, on other threads too.
#include "host.h"

#include <csetjmp>
#include <thread>

namespace {

struct Failure {
    int code;
};

std::jmp_buf landing;

void throw_failure(MPI_Comm *, int *code, ...) { throw Failure{*code}; }

void jump_back(MPI_Comm *, int *code, ...) { std::longjmp(landing, *code); }

void install(MPI_Comm_errhandler_function *function) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(function, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
}

void send_to_nobody() { MPI_Send(&rank, 1, MPI_INT, size, 0, MPI_COMM_WORLD); }

int caught() {
    try {
        send_to_nobody();
    } catch (const Failure &failure) {
        return failure.code;
    }
    return MPI_SUCCESS;
}

bool jumped() {
    if (setjmp(landing) == MPI_ERR_RANK)
        return true;
    send_to_nobody();
    return false;
}

} // namespace

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    find_place();
    for (int round = 0; round < 3; round++) {
        install(throw_failure);
        for (int i = 0; i < 2000; i++)
            CHECK_CLASS(caught(), MPI_ERR_RANK);
        install(jump_back);
        for (int i = 0; i < 2000; i++)
            CHECK(jumped());
        std::thread(work_the_core, 1).join(); // it would wait for ever on a lock that was left held
        work_the_core(1);
    }
    return finish_test();
}
