/* SPDX-License-Identifier: GPL-2.0 */
/* What an Ethernet port has that an InfiniBand one lacks: modes, pausing, and their counters. */
#ifndef CXEMU_FABRIC_ETHERNET_LINK_H
#define CXEMU_FABRIC_ETHERNET_LINK_H

#include <glib.h>

#include "lib/bits.h"

#define PRIORITIES	8
#define UNTAGGED	PRIORITIES	/* counted apart, and otherwise treated as priority 0 */
#define DSCP_VALUES	64
#define FRAME_SIZES	10
#define LINK_MODES	16

struct port;

enum fec {
	FEC_ANY,
	FEC_OFF,
	FEC_BASE_R,
	FEC_RS,
	FEC_LOW_LATENCY_RS,
	FECS
};

extern const char *const fec_names[FECS];

struct link_mode {
	u32 megabits;
	enum fec fec;
};

/* What firmware sets. All zero is a port that offers its profile's speed, and never pauses. */
struct ethernet_settings {
	struct link_mode offer[LINK_MODES];	/* slowest first; read when the link comes up */
	bool forced;				/* no autonegotiation */
	bool beacon;
	bool pause_tx, pause_rx;
	u8 pfc_tx, pfc_rx;
	const u8 *dscp_priority;		/* NULL goes by the VLAN tag */
	u32 class_megabits[PRIORITIES];		/* limits, which are only shown */
};

struct pause_counters {
	u64 frames;
	u64 microseconds;
	u64 transitions;
};

/* Of one direction. Bytes include the FCS. */
struct ethernet_traffic {
	u64 packets[PRIORITIES + 1];
	u64 bytes[PRIORITIES + 1];
	u64 pause_frames;
	struct pause_counters pauses[PRIORITIES];	/* a plain pause counts for each */
};

struct ethernet_counters {
	struct ethernet_traffic sent, received;
	u64 discards[PRIORITIES];
	u64 sizes[FRAME_SIZES];		/* of received frames, in the ranges of RFC 2819 and above */
	u64 bad_frames;
	u64 corrected_bits;
	u64 corrected_blocks[FECS];
	u64 uncorrectable_blocks[FECS];
};

struct ethernet_link {
	struct ethernet_settings set;
	struct link_mode active;		/* while the link is up */
	struct ethernet_counters counters;

	/* From the "wire" command. */
	struct link_mode partner;		/* what the switch insists on; 0 for anything */
	u32 congested_frames[PRIORITIES];
	u32 noisy_frames;
	u32 wrong_bits;
};

/* What a link of this speed uses if nobody chooses. */
enum fec usual_fec(u32 megabits);
u64 ethernet_discards(const struct ethernet_counters *counters);

/* For the control commands. @words are EVENT and its two values. */
bool ethernet_wire_event(struct port *port, char *const *words, GError **error);

#endif
