/* SPDX-License-Identifier: GPL-2.0 */
/* The command line. */
#ifndef CXEMU_OPTIONS_H
#define CXEMU_OPTIONS_H

#include "fabric/fabric.h"

struct card_options {
	char *profile;
	GPtrArray *overrides;
	char *socket;
	GPtrArray *vf_sockets;
	bool second_function;
};

struct options {
	char *trace;
	char *fields;
	char *capture;
	char *library;
	char **faults;
	char **nic_sockets;
	gboolean wait_for_sm;
	gboolean latency;
	gboolean pages;
	unsigned int card_count;
	struct card_options cards[FABRIC_MAX_CARDS];
};

/* @options must be zeroed, and then cleared whatever the result. --help exits. */
bool options_parse(struct options *options, int argc, char **argv, GError **error);
void options_clear(struct options *options);

#endif
