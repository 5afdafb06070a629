# SPDX-License-Identifier: GPL-2.0
"""The environment in which a plain mpirun spans the guests, over RDMA."""
from collections.abc import Sequence

from .guest import Guest

HOSTFILE = "/etc/cxvm-hosts"
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1",
           "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
LAUNCHER = {
    "PRTE_MCA_plm_ssh_agent": "cxvm-on",
    "PRTE_MCA_plm_ssh_no_tree_spawn": "1",
    "PRTE_MCA_prte_default_hostfile": HOSTFILE,
    # The launcher must outlast a pulled cable.
    "PRTE_MCA_prte_if_include": "mgmt0",
    "PRTE_MCA_rmaps_default_mapping_policy": "node:oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}
# Debian turns UCX off, and Open MPI falls back to TCP unless it cannot.
TRANSPORT = {
    "OMPI_MCA_pml": "ucx", "OMPI_MCA_osc": "ucx", "OMPI_MCA_btl": "self",
    "OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any",
    # This also leaves TCP no device. UCX takes two ports of a PCI function for
    # one, and would give the first's queue pairs the second's address.
    "UCX_NET_DEVICES": "mlx4_0:1,mlx5_0:1", "UCX_WARN_INVALID_CONFIG": "n",
    # UCX filters datagrams by their GID, and takes its length from the packet
    # type that mlx5 reports in place of an SL. On mlx4 it drops all of IPv4.
    "UCX_UD_ETH_DGID_CHECK": "n",
    "UCX_WARN_UNUSED_ENV_VARS": "n",
}


def prepare(guests: Sequence[Guest], over_rdma: bool) -> dict[str, str]:
    """Returns the settings, for mpirun and for Guest.accept_commands()."""
    if len(guests) == 1:
        return AS_ROOT | (TRANSPORT if over_rdma else {})
    hosts = "".join(f"{guest.name} slots={guest.node.cpus}\n"
                    for guest in guests)
    for guest in guests:
        guest.run(f"printf '{hosts}' >{HOSTFILE}")
    return AS_ROOT | LAUNCHER | (TRANSPORT if over_rdma else {})
