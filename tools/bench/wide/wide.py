"""A cross-section of the wide scene through mpi4py, with buffers and with pickled objects.

It serves tools/bench through the pipes in the folder that is its argument, as server.go describes.
"""

import os
import sys
import time
from array import array
from contextlib import contextmanager
from itertools import count, repeat

from mpi4py import MPI

world = MPI.COMM_WORLD
ring = world.Create_cart([2], [True])
rank, partner = world.rank, 1 - world.rank
TAG, UNTOUCHED = 7, -1.0
batches = count()
cases = {}


class Batch:
    """Fresh data: n doubles in `out` and `into`, twice that in `out2` and `into2`, and an object of that size."""

    def __init__(self, size, steps):
        n, first = size // 8, next(batches) % 1000
        self.n, self.steps = n, steps
        self.data2 = [[3.0 * i + 50000 * owner + first for i in range(2 * n)] for owner in (0, 1)]
        self.data = [both[:n] for both in self.data2]
        self.theirs, self.sums = self.data[partner], [a + b for a, b in zip(*self.data)]
        self.out, self.into = array("d", self.data[rank]), array("d", [UNTOUCHED] * n)
        self.out2, self.into2 = array("d", self.data2[rank]), array("d", [UNTOUCHED] * 2 * n)
        self.objects = [{"rank": owner, "data": array("d", self.data[owner]).tobytes()} for owner in (0, 1)]
        self.object = self.objects[rank]
        self.result = None  # of the last step


def case(goal, sizes, name, step, intact, setup=None):
    """step(batch) is timed, within the context setup(batch). intact(batch) is asked afterwards."""
    cases[name] = (goal, sizes, step, intact, contextmanager(setup or (lambda b: (yield))))


def returns(value):
    return lambda b: b.result == value


def got_theirs(b):
    return list(b.into) == b.theirs


def got_sums(b):
    return list(b.into) == b.sums


def got_their_object(b):
    return b.result == b.objects[partner]


def size_and_free(made):
    size = made.size
    made.Free()
    return size


def pack_and_unpack(b):
    MPI.DOUBLE.Pack(b.out, b.into2, 0, world)
    MPI.DOUBLE.Unpack(b.into2, 0, b.into, world)


def with_vector(b):
    b.vector = MPI.DOUBLE.Create_vector(b.n, 1, 2).Commit()
    yield
    b.vector.Free()


case("local", "0", "queries: Get_rank", lambda b: world.Get_rank(), returns(rank))
case("local", "0", "queries: Shift", lambda b: ring.Shift(0, 1), returns((partner, partner)))
case("local", "0", "attributes: Get_attr", lambda b: world.Get_attr(MPI.TAG_UB), lambda b: b.result >= 32767)
case("local", "0", "objects: Get_group, Free", lambda b: size_and_free(ring.Get_group()), returns(2))
case("scripted", "0", "objects: Dup, Free", lambda b: size_and_free(world.Dup()), returns(2))
case("local", "8", "datatypes: Pack, Unpack", pack_and_unpack, lambda b: b.into == b.out)
case("vector", "32", "datatypes: make, commit and free vector",
     lambda b: size_and_free(MPI.DOUBLE.Create_vector(b.n, 1, 2).Commit()), returns(32))
case("scripted", "32,1000", "datatypes: Sendrecv vector into doubles",
     lambda b: world.Sendrecv([b.out2, 1, b.vector], partner, TAG, b.into, partner, TAG),
     lambda b: list(b.into) == b.data2[partner][::2], with_vector)


def ping_pong(b):
    if rank == 0:
        world.Send(b.out, partner, TAG)
    world.Recv(b.into, partner, TAG)
    if rank == 1:
        world.Send(b.out, partner, TAG)


def ping_pong_objects(b):
    if rank == 0:
        world.send(b.object, partner, TAG)
    got = world.recv(None, partner, TAG)
    if rank == 1:
        world.send(b.object, partner, TAG)
    return got


def exchange(send):
    return lambda b: MPI.Request.Waitall([world.Irecv(b.into, partner, TAG), send(b.out, partner, TAG)])


def exchange_objects(b):
    return MPI.Request.waitall([world.irecv(None, partner, TAG), world.isend(b.object, partner, TAG)])[0]


def with_persistent(b):
    b.requests = [world.Recv_init(b.into, partner, TAG), world.Send_init(b.out, partner, TAG)]
    yield
    for request in b.requests:
        request.Free()


def restart(b):
    MPI.Prequest.Startall(b.requests)
    MPI.Request.Waitall(b.requests)


case("everyday", "8,104", "messages: Sendrecv", lambda b: world.Sendrecv(b.out, partner, TAG, b.into, partner, TAG), got_theirs)
case("everyday", "8,104", "messages: sendrecv of an object",
     lambda b: world.sendrecv(b.object, partner, TAG, None, partner, TAG), got_their_object)
case("scripted", "8,1000", "messages: ping-pong by Send", ping_pong, got_theirs)
case("scripted", "8,1000", "messages: ping-pong of an object", ping_pong_objects, got_their_object)
case("scripted", "8,1000", "messages: Irecv, Isend, Waitall", exchange(world.Isend), got_theirs)
case("scripted", "8", "messages: Irecv, Issend, Waitall", exchange(world.Issend), got_theirs)
case("scripted", "8", "messages: irecv, isend, waitall of an object", exchange_objects, got_their_object)
case("scripted", "8", "messages: Startall, Waitall", restart, got_theirs, with_persistent)
case("local", "0", "messages: Iprobe with nothing there", lambda b: world.Iprobe(partner, TAG), returns(False))


def with_op(b):
    def add(source, target, _):
        source, target = (memoryview(buffer).cast("B").cast("d") for buffer in (source, target))
        for i, value in enumerate(source):
            target[i] += value

    b.op = MPI.Op.Create(add, commute=True)
    yield
    b.op.Free()


case("everyday", "8,104", "collectives: Allreduce", lambda b: world.Allreduce(b.out, b.into), got_sums)
case("everyday", "8", "collectives: allreduce of an object", lambda b: world.allreduce(b.out[0]), lambda b: b.result == b.sums[0])
case("scripted", "0", "collectives: Barrier", lambda b: world.Barrier(), returns(None))
case("scripted", "8,1000", "collectives: Iallreduce", lambda b: world.Iallreduce(b.out, b.into).Wait(), got_sums)
case("scripted", "8,1000", "collectives: Bcast", lambda b: world.Bcast(b.out), lambda b: list(b.out) == b.data[0])
case("scripted", "8,1000", "collectives: bcast of an object", lambda b: world.bcast(b.object), lambda b: b.result == b.objects[0])
case("scripted", "8", "collectives: gather of an object", lambda b: world.gather(b.object),
     lambda b: b.result == (None if rank else b.objects))
case("scripted", "8", "collectives: allgather of an object", lambda b: world.allgather(b.object), lambda b: b.result == b.objects)
case("scripted", "8,1000", "collectives: Allgatherv", lambda b: world.Allgatherv(b.out, [b.into2, (b.n, b.n)]),
     lambda b: list(b.into2) == b.data[0] + b.data[1])
case("scripted", "8,1000", "collectives: Alltoall", lambda b: world.Alltoall(b.out2, b.into2),
     lambda b: list(b.into2) == [x for sent in b.data2 for x in sent[rank * b.n:][:b.n]])
case("scripted", "8", "collectives: Neighbor_allgather", lambda b: ring.Neighbor_allgather(b.out, b.into2),
     lambda b: list(b.into2) == 2 * b.theirs)
case("scripted", "1000", "reductions: Allreduce MAX", lambda b: world.Allreduce(b.out, b.into, MPI.MAX), lambda b: list(b.into) == b.data[1])
case("scripted", "8", "reductions: Allreduce by a user's op", lambda b: world.Allreduce(b.out, b.into, b.op), got_sums, with_op)


def with_window(b):
    """The window starts as a copy of `out`, and `kept` is what it ends with."""
    b.window = MPI.Win.Allocate(8 * b.n, 8, comm=world)
    memory = memoryview(b.window.tomemory()).cast("B").cast("d")
    memory[:] = b.out
    b.window.Fence()
    yield
    b.window.Fence(MPI.MODE_NOSUCCEED)
    b.kept = list(memory)
    b.window.Free()


def with_lock(b):
    with contextmanager(with_window)(b):
        b.window.Fence(MPI.MODE_NOSUCCEED)
        b.window.Lock_all()
        yield
        b.window.Unlock_all()


def put_and_fence(b):
    b.window.Put(b.out, partner)
    b.window.Fence()


def get_and_flush(b):
    b.window.Get(b.into, partner)
    b.window.Flush(partner)


def fetch_and_flush(b):
    b.window.Fetch_and_op(b.out, b.into, partner)
    b.window.Flush(partner)


case("scripted", "8,1000", "windows: Put, Fence", put_and_fence, lambda b: b.kept == b.theirs, with_window)
case("scripted", "8", "windows: Get, Flush", get_and_flush, got_theirs, with_lock)
case("local", "8", "windows: atomic Fetch_and_op", fetch_and_flush,
     lambda b: b.into[0] == b.theirs[0] + (b.steps - 1) * b.out[0], with_lock)


def time_batch(name, size, steps):
    _, _, step, intact, setup = cases[name]
    batch = Batch(size, steps)
    with setup(batch):
        world.Barrier()
        start = time.perf_counter()
        for _ in repeat(None, steps):
            result = step(batch)
        seconds = time.perf_counter() - start
        world.Barrier()
    batch.result = result
    return seconds / steps if intact(batch) else "wrong data"


def serve(folder):
    with open(f"{folder}/orders{rank}") as orders, open(f"{folder}/replies{rank}", "w", buffering=1) as replies:
        print(os.getpid(), MPI.Get_library_version().splitlines()[0], file=replies)
        for name, (goal, sizes, *_) in cases.items():
            print(goal, sizes, name, file=replies)
        print("end", file=replies)
        for order in orders:
            steps, size, name = order.rstrip("\n").split(" ", 2)
            time_batch(name, int(size), int(steps) // 4 + 1)  # another MPI has had the caches
            print(time_batch(name, int(size), int(steps)), file=replies)


serve(sys.argv[1])
