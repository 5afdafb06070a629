# SPDX-License-Identifier: GPL-2.0
"""Reads the emulator's captures with tshark."""
import subprocess

from cxvmlib.tree import CHECKS

VERIFIED = ["ip.check_checksum", "tcp.check_checksum", "udp.check_checksum"]


def tshark(capture, condition, field="frame.number"):
    """Returns `field` of each packet that meets `condition`."""
    argv = ["tshark", "-r", "/mnt/pcap", "-Y", condition, "-Tfields", "-e",
            field, *(f"-o{option}:TRUE" for option in VERIFIED)]
    return subprocess.run(CHECKS.inside(argv, {"/mnt/pcap": capture}),
                          capture_output=True, text=True,
                          check=True).stdout.splitlines()
