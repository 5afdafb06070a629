/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fabric as a whole: every InfiniBand port is cabled to one switch, and
 * every Ethernet port to another.
 *
 * Unless it waits for a subnet manager, the fabric configures itself: a port
 * whose link comes up gets a LID and is active at once.
 */
#ifndef CXEMU_FABRIC_FABRIC_H
#define CXEMU_FABRIC_FABRIC_H

#include "fabric/port.h"

/* Each card has 256 default LIDs, and all must be unicast ones. */
#define FABRIC_MAX_CARDS 64

struct json_object;
struct profile;

void fabric_start(bool wait_for_sm);
/* Call once every node is freed. */
void fabric_stop(void);

bool capture_open(const char *path, GError **error);
/* False if any of the file could not be written. */
bool capture_flush(void);
void capture_close(void);

void node_declare_keys(struct profile *profile);
u64 node_guid(unsigned int card);
void node_free(struct node *node);
/* An array with an object for each port. */
struct json_object *node_status(const struct node *node);

/* Pulls or replugs the cable. */
void port_plug(struct port *port, bool plugged);

#endif
