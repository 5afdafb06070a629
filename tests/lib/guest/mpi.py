# SPDX-License-Identifier: GPL-2.0
"""Open MPI's collectives over UCX, held to RDMA transports."""
from cxvmlib import build, mpi

from .workloads import bytes_on_the_wire

FOLDER = "tests/guest/mpi"
LARGEST_VECTOR_BYTES = 2 << 20
UCX = ["UCX_TLS=rc,ud,self", "UCX_NET_DEVICES=mlx4_0:1,mlx5_0:1",
       "UCX_WARN_UNUSED_ENV_VARS=n", "UCX_WARN_INVALID_CONFIG=n"]


def assert_none_wrong(guests, name, settings):
    """Runs that program of FOLDER, with a rank on each guest."""
    program = build.guest_programs(FOLDER, "debian13") / name
    env = mpi.prepare(guests, over_rdma=True) | dict(
        setting.split("=") for setting in
        [*UCX, "UCX_UD_ETH_DGID_CHECK=y", *settings])
    servers = [guest.accept_commands(env) for guest in guests[1:]]
    try:
        job = guests[0].start(["mpirun", "-n", len(guests), program], env=env)
        job.end_input()
        output = job.wait(300).stdout
    finally:
        for server in servers:
            server.kill()
            server.wait(check=False)
    for rank, guest in enumerate(guests):
        assert (f"rank {rank} of {len(guests)} on {guest.name}: 0 wrong"
                in output)


def assert_right_sums(cluster, guests, settings=()):
    """Open MPI falls back to TCP unless it is told so firmly, and the bytes
    on the wire show that it did not."""
    before = [bytes_on_the_wire(cluster, guest) for guest in guests]
    assert_none_wrong(guests, "allreduce", settings)
    for guest, sent in zip(guests, before):
        assert bytes_on_the_wire(cluster, guest) - sent > LARGEST_VECTOR_BYTES
