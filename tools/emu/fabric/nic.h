/* SPDX-License-Identifier: GPL-2.0 */
/* A port of the Ethernet switch for a NIC of QEMU's own, through "-netdev stream". */
#ifndef CXEMU_NIC_H
#define CXEMU_NIC_H

#include "lib/bits.h"

struct nic *nic_new(const char *path, GError **error);
void nic_free(struct nic *nic);

#endif
