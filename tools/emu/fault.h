/* SPDX-License-Identifier: GPL-2.0 */
/* Faults that the user asks for, with --fault or the "fault" command. */
#ifndef CXEMU_FAULT_H
#define CXEMU_FAULT_H

#include "bits.h"

#define FAULT_USAGE "drop=PERCENT[,seed=N] or refuse=COMMAND"

/* @spec is "NAME=VALUE[,OPTION=VALUE]...". It replaces an earlier fault of that name. */
bool fault_set(const char *spec, GError **error);

bool fault_drops_packet(void);
u64 fault_packets_dropped(void);

/* True, once, if firmware is to fail this command for lack of resources. */
bool fault_refuses_command(const char *name);
/* The command that has yet to be refused, or NULL. */
const char *fault_pending_refusal(void);

#endif
