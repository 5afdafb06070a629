# SPDX-License-Identifier: GPL-2.0
"""The pytest plugins behind `make test` and `make test-full`."""
