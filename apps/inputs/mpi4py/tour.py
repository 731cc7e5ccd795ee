"""Uses each part of MPI once through mpi4py, and prints how many ranks did so on which library."""

import sys
from array import array

from mpi4py import MPI

parent = MPI.Comm.Get_parent()
if parent != MPI.COMM_NULL:
    parent.send(MPI.Get_library_version(), dest=0)
    parent.Disconnect()
    sys.exit()

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
left, right = (rank - 1) % size, (rank + 1) % size

assert world.sendrecv({"from": rank, "bulk": "x" * 200000}, right, source=left)["from"] == left
assert world.allgather(rank) == list(range(size))

total = array("d", [rank] * 1000)
world.Iallreduce(MPI.IN_PLACE, total).Wait()
assert set(total) == {size * (size - 1) / 2}

cell = array("i", [-1])
window = MPI.Win.Create(cell, comm=world)
window.Fence()
window.Put(array("i", [rank]), right)
window.Fence()
window.Free()
assert cell[0] == left

file = MPI.File.Open(world, "ranks.bin", MPI.MODE_CREATE | MPI.MODE_RDWR)
file.Write_ordered(array("i", [rank]))
file.Close()
with open("ranks.bin", "rb") as written:
    assert array("i", written.read()).tolist() == list(range(size))

request, status = MPI.Grequest.Start(lambda s: s.Set_tag(7), None, None), MPI.Status()
request.Complete()
request.Wait(status)
assert status.tag == 7

try:
    world.Send(cell, size)
    raise AssertionError("a send to no rank succeeded")
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_RANK

if hasattr(MPI, "Session"):  # since mpi4py 4
    session = MPI.Session.Init()
    everyone = MPI.Intracomm.Create_from_group(session.Create_group("mpi://WORLD"))
    assert everyone.allreduce(1) == size
    everyone.Free()
    session.Finalize()

child = world.Spawn(sys.executable, [__file__], maxprocs=1)
if rank == 0:
    assert child.recv(source=0) == MPI.Get_library_version()
child.Disconnect()

joined = world.reduce(1)
if rank == 0:
    print(f"passed on {joined} ranks of {MPI.Get_library_version().rstrip(chr(0))}")
