// SPDX-License-Identifier: GPL-2.0
/* Says what a card has lost since its last start: a reset may bring other firmware. */
#include <linux/slab.h>

#include "core/core.h"

struct cx_last_start {
	struct cx_caps caps;
	u8 supported_types[CX_MAX_PORTS];
};

static void cx_report_lost_caps(struct cx_dev *dev, const struct cx_caps *old)
{
	for (int feature = 0; feature < CX_F_COUNT; feature++)
		if (old->features & BIT_ULL(feature) && !cx_has(dev, feature))
			cx_warn(dev, "the card has come back without %s\n",
				cx_feature_names[feature]);

	for (const struct cx_member *m = cx_caps_members; m->name; m++) {
		u64 before = cx_member_read((const void *)old + m->offset, m->size);
		u64 now = cx_member_read((const void *)&dev->caps + m->offset, m->size);

		if (strstarts(m->name, "max_") && now < before)
			cx_warn(dev, "the card has come back with a %s of %llu, not %llu\n",
				m->name, now, before);
	}
}

void cx_forget_changes(struct cx_dev *dev)
{
	kfree(cx_core(dev)->last_start);
	cx_core(dev)->last_start = NULL;
}

/* A step. The clients go by the new capabilities in any case. */
int cx_report_changes(struct cx_dev *dev)
{
	static const char * const kinds[] = {
		[CX_PORT_NONE] = "absent", [CX_PORT_IB] = "InfiniBand",
		[CX_PORT_ETH] = "Ethernet", [CX_PORT_AUTO] = "InfiniBand or Ethernet",
	};
	struct cx_last_start *last = cx_core(dev)->last_start;
	struct cx_last_start now = { .caps = dev->caps };
	const struct cx_port *port;

	cx_for_each_active_port(dev, port)
		now.supported_types[port->number - 1] = port->supported_types & CX_PORT_AUTO;
	if (!last) {
		cx_core(dev)->last_start = kmemdup(&now, sizeof(now), GFP_KERNEL);
		return cx_core(dev)->last_start ? 0 : -ENOMEM;
	}

	cx_report_lost_caps(dev, &last->caps);
	for (int i = 0; i < CX_MAX_PORTS; i++)
		if (now.supported_types[i] != last->supported_types[i])
			cx_warn(dev, "the card has come back with port %d %s, not %s\n", i + 1,
				kinds[now.supported_types[i]], kinds[last->supported_types[i]]);
	*last = now;
	return 0;
}
