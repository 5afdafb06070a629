# SPDX-License-Identifier: GPL-2.0
"""An Open MPI all-reduce over UCX, held to RDMA transports."""
from cxvmlib import build

from .workloads import bytes_on_the_wire

FOLDER = "tests/guest/mpi"
LARGEST_VECTOR_BYTES = 2 << 20
UCX = ["UCX_TLS=rc,ud,self", "UCX_NET_DEVICES=mlx4_0:1,mlx5_0:1",
       "UCX_WARN_UNUSED_ENV_VARS=n", "UCX_WARN_INVALID_CONFIG=n"]


def assert_right_sums(cluster, guests, settings=()):
    """Open MPI falls back to TCP unless it is told so firmly, and the bytes
    on the wire show that it did not."""
    allreduce = build.guest_programs(FOLDER, "debian13") / "allreduce"
    before = [bytes_on_the_wire(cluster, guest) for guest in guests]
    daemons = [guest.start([f"{FOLDER}/launch", "--serve"])
               for guest in guests[1:]]
    output = guests[0].run(
        "mpirun --allow-run-as-root --bind-to none "
        f"--host {','.join(guest.name for guest in guests)} "
        f"--prtemca plm_ssh_agent $PWD/{FOLDER}/launch "
        "--prtemca plm_ssh_no_tree_spawn 1 "
        "--mca pml ucx --mca btl self --mca pml_ucx_tls any "
        "--mca pml_ucx_devices any "
        f"-x {' -x '.join([*UCX, *settings])} {allreduce}",
        timeout=300).stdout
    for daemon in daemons:
        daemon.wait()
    for rank, guest in enumerate(guests):
        assert (f"rank {rank} of {len(guests)} on {guest.name}: 0 wrong"
                in output)
        sent = bytes_on_the_wire(cluster, guest) - before[rank]
        assert sent > LARGEST_VECTOR_BYTES
