/* SPDX-License-Identifier: GPL-2.0 */
/* Three one-port cards on a fabric, whose firmware only takes notes. */
#ifndef TESTS_BASE_RIG_H
#define TESTS_BASE_RIG_H

#include "core/card.h"
#include "fabric/mad.h"

#define RIG_CARDS 3

/* Card 0 is plain, card 1 is gated and leaves traps to its driver, and card 2 has no QP0. */
struct rig_card {
	struct card *card;
	struct port *port;
	unsigned int resets;
	/* A bit for each enum port_change announced. */
	unsigned int changes;
	unsigned int received;
	struct frame last;
};

struct rig {
	struct rig_card cards[RIG_CARDS];
	unsigned int violations_seen;
};

typedef void rig_test(struct rig *rig);

void rig_add(const char *path, rig_test *test);
void rig_add_unmanaged(const char *path, rig_test *test);
/* Delivers what is queued. */
void rig_settle(void);
/* The violations since the last call. Any left over fail the test. */
unsigned int rig_violations(struct rig *rig);
/* @expected has a digit for each card: the frames that it has received. */
void rig_assert_received(const struct rig *rig, const char *expected);
void rig_set_command(struct card *card, u16 command);

void add_fields_tests(void);
void add_dma_tests(void);
void add_pci_tests(void);
void add_link_tests(void);
void add_agent_tests(void);
void add_ethernet_tests(void);

#endif
