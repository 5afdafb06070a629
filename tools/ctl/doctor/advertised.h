/* SPDX-License-Identifier: GPL-2.0 */
/* Which field of firmware's lies behind which answer of verbs, and why the two may differ. */
#ifndef CXCTL_ADVERTISED_H
#define CXCTL_ADVERTISED_H

#include "host/report.h"

enum meaning {
	AS_IT_IS,
	POWER,		/* 2 to the power of the field, times @unit */
	SMALLEST,	/* likewise, against the lowest bit of the attribute */
	SEGMENTS,	/* bytes, as entries of a scatter list */
	PRESENT,	/* any bit of the field, against @unit of the attribute's or any */
	ABSENT,		/* likewise, but the field says what the card cannot do */
};

enum link { ANY_LINK, INFINIBAND, ETHERNET };

/**
 * struct capability - a row of cxctl caps
 * @name: that of ibv_devinfo, where it has one
 * @key: firmware's field, as a profile names it; "port." stands for each port
 * @meaning: how to read that field
 * @attribute: what verbs say of it; NO_ATTRIBUTE for a vendor's extension that
 *             the driver lacks
 * @why: shown if the two differ; a feature needs one only if the driver has it
 * @unit: see &enum meaning
 * @link: the ports for which the row holds
 */
struct capability {
	const char *name;
	const char *key;
	enum meaning meaning;
	enum attribute attribute;
	const char *why;
	u32 unit;
	enum link link;
};

/* Each table ends with an empty row. */
extern const struct capability *const family_capabilities[];

#endif
