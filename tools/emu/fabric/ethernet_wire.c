// SPDX-License-Identifier: GPL-2.0
/* What can befall an Ethernet link: pause frames, a full buffer, bit errors, a stubborn switch. */

#include "fabric/internal.h"
#include "lib/error.h"

#define BITS_PER_QUANTUM	512
#define LONGEST_PAUSE		0xffff
#define ALL_PRIORITIES		0xff

const char *const fec_names[FECS] = { "auto", "off", "baser", "rs", "llrs" };

enum fec usual_fec(u32 megabits)
{
	return megabits == 25000 || megabits == 50000 || megabits >= 100000 ? FEC_RS : FEC_OFF;
}

u64 ethernet_discards(const struct ethernet_counters *counters)
{
	u64 sum = 0;

	for (unsigned int priority = 0; priority < PRIORITIES; priority++)
		sum += counters->discards[priority];
	return sum;
}

bool ethernet_link_train(struct port *port)
{
	struct ethernet_link *link = &port->ethernet;
	struct link_mode offer[LINK_MODES];

	memcpy(offer, link->set.offer, sizeof(offer));
	if (!offer[0].fec)
		offer[0] = (struct link_mode){ port->ethernet_speed, usual_fec(port->ethernet_speed) };

	for (int i = LINK_MODES - 1; i >= 0; i--) {
		if (offer[i].fec &&
		    (!link->partner.megabits || link->partner.megabits == offer[i].megabits) &&
		    (!link->partner.fec || link->partner.fec == offer[i].fec)) {
			link->active = offer[i];
			return true;
		}
	}
	return false;
}

static void count_pause(const struct port *port, struct ethernet_traffic *traffic, u8 priorities,
			u32 quanta)
{
	traffic->pause_frames++;
	for (unsigned int priority = 0; priority < PRIORITIES; priority++) {
		struct pause_counters *pauses = &traffic->pauses[priority];

		if (!(priorities & BIT(priority)))
			continue;
		pauses->frames++;
		pauses->transitions += !!quanta;
		pauses->microseconds += quanta * BITS_PER_QUANTUM /
					MAX(port->ethernet.active.megabits, 1);
	}
}

/* Each wrong bit is taken to spoil a symbol of its own, all in one block. */
static bool survives_noise(struct ethernet_link *link)
{
	static const u8 correctable[FECS] = { [FEC_BASE_R] = 1, [FEC_RS] = 7,
					      [FEC_LOW_LATENCY_RS] = 7 };
	struct ethernet_counters *counters = &link->counters;
	enum fec fec = link->active.fec;

	if (!link->noisy_frames)
		return true;
	link->noisy_frames--;
	if (link->wrong_bits > correctable[fec]) {
		counters->uncorrectable_blocks[fec]++;
		counters->bad_frames++;
		return false;
	}
	counters->corrected_blocks[fec]++;
	counters->corrected_bits += link->wrong_bits;
	return true;
}

/* A port that may pause the switch does so, and loses nothing. */
static bool survives_congestion(struct port *port, unsigned int priority)
{
	struct ethernet_link *link = &port->ethernet;
	u8 paused = link->set.pause_tx ? ALL_PRIORITIES : link->set.pfc_tx & BIT(priority);

	if (!link->congested_frames[priority])
		return true;
	link->congested_frames[priority]--;
	if (paused)
		count_pause(port, &link->counters.sent, paused, LONGEST_PAUSE);
	else
		link->counters.discards[priority]++;
	return paused;
}

bool ethernet_wire_passes(struct port *port, unsigned int priority)
{
	return survives_noise(&port->ethernet) && survives_congestion(port, priority);
}

static bool number(const char *word, const char *what, u64 least, u64 most, u32 *out, GError **error)
{
	u64 value;

	if (!g_ascii_string_to_unsigned(word, 10, least, most, &value, NULL))
		return fail(error, "%s is from %lu to %lu, not %s", what, least, most, word);
	*out = value;
	return true;
}

static bool run_pause(struct port *port, char *const *values, GError **error)
{
	const struct ethernet_settings *set = &port->ethernet.set;
	bool all = !strcmp(values[0], "all");
	u32 priority = 0, quanta = 0;

	if ((!all && !number(values[0], "a priority", 0, PRIORITIES - 1, &priority, error)) ||
	    !number(values[1], "a pause", 0, LONGEST_PAUSE, &quanta, error))
		return false;
	if (port->state != PORT_ACTIVE)
		return fail(error, "the link is down");
	count_pause(port, &port->ethernet.counters.received,
		    all ? set->pause_rx * ALL_PRIORITIES : set->pfc_rx & BIT(priority), quanta);
	return true;
}

static bool run_congest(struct port *port, char *const *values, GError **error)
{
	u32 priority = 0;

	return number(values[0], "a priority", 0, PRIORITIES - 1, &priority, error) &&
	       number(values[1], "a count of frames", 0, UINT32_MAX,
		      &port->ethernet.congested_frames[priority], error);
}

static bool run_noise(struct port *port, char *const *values, GError **error)
{
	u32 bits = 0;

	if (!number(values[0], "a count of bits", 1, UINT8_MAX, &bits, error) ||
	    !number(values[1], "a count of frames", 0, UINT32_MAX, &port->ethernet.noisy_frames, error))
		return false;
	port->ethernet.wrong_bits = bits;
	return true;
}

static bool run_switch(struct port *port, char *const *values, GError **error)
{
	struct link_mode mode = {};

	if (strcmp(values[0], "auto") &&
	    !number(values[0], "a speed", 1, UINT32_MAX, &mode.megabits, error))
		return false;
	while (mode.fec < FECS && strcmp(values[1], fec_names[mode.fec]))
		mode.fec++;
	if (mode.fec == FECS)
		return fail(error, "FEC is auto, off, baser, rs or llrs, not %s", values[1]);
	port->ethernet.partner = mode;
	port_retrain(port);
	return true;
}

bool ethernet_wire_event(struct port *port, char *const *words, GError **error)
{
	static const struct {
		const char *name;
		bool (*run)(struct port *port, char *const *values, GError **error);
	} events[] = {
		{ "pause", run_pause }, { "congest", run_congest }, { "noise", run_noise },
		{ "switch", run_switch },
	};

	if (port->link_layer != LINK_ETHERNET)
		return fail(error, "port %u is not an Ethernet port", port->number);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (!strcmp(words[0], events[i].name))
			return events[i].run(port, words + 1, error);
	}
	return fail(error, "unknown event \"%s\"; expected pause, congest, noise or switch", words[0]);
}
