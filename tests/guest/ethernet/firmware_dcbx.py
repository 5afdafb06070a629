# SPDX-License-Identifier: GPL-2.0
"""Sets a netdev's DCBX mode to 0, as mlnx_qos does and dcb cannot."""
import socket
import struct
import sys

RTM_SETDCB, NLM_F_REQUEST, DCB_CMD_SDCBX = 79, 1, 23
DCB_ATTR_IFNAME, DCB_ATTR_DCBX = 1, 14

body = struct.pack("=xBxx HH16s HHB3x", DCB_CMD_SDCBX, 20, DCB_ATTR_IFNAME,
                   sys.argv[1].encode(), 5, DCB_ATTR_DCBX, 0)
with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) as kernel:
    kernel.send(struct.pack("=IHH8x", 16 + len(body), RTM_SETDCB,
                            NLM_F_REQUEST) + body)
    kernel.recv(4096)
