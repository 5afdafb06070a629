/* SPDX-License-Identifier: GPL-2.0 */
/* A cable that spoils packets. */
#ifndef CX_FUZZ_WIRE_H
#define CX_FUZZ_WIRE_H

#include "fabric/port.h"
#include "../patch.h"

/* Makes a read past the end of a packet that @node receives an error. */
void wire_guard(struct node *node);
/* Applies @patches to one of the next few packets. */
void wire_spoil(struct patches patches);

#endif
