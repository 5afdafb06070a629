/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The Ethernet switch. It learns where each MAC is, floods what it cannot
 * place, and passes every VLAN on every port.
 */
#ifndef CXEMU_FABRIC_BRIDGE_H
#define CXEMU_FABRIC_BRIDGE_H

#include "fabric/port.h"

/* Something cabled to the switch. @receive does not keep the frame, and sends none. */
struct station {
	void (*receive)(struct station *station, const struct frame *frame);
};

void bridge_start(void);
void bridge_stop(void);
void bridge_attach(struct station *station);
/* Does nothing if it is not attached. */
void bridge_detach(struct station *station);
/* @frame holds at least an Ethernet header. */
void bridge_forward(struct station *from, const struct frame *frame);

#endif
