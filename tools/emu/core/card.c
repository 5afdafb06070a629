// SPDX-License-Identifier: GPL-2.0

#include "core/card.h"
#include "core/latency.h"
#include "core/pending.h"
#include "fabric/fabric.h"
#include "fault/fault.h"
#include "lib/raw_pages.h"
#include "pci/dma.h"
#include "pci/pci.h"

/* A driver that loops on a mistake should not fill the disk. */
#define MAX_VIOLATIONS_SHOWN 200

static const struct family *const families[] = { &mlx4_family, &mlx5_family };

static const struct profile_choice family_names[] = { { "mlx4", 0 }, { "mlx5", 1 }, {} };

static const struct profile_key family_key[] = {
	{ "family", .choices = family_names, .required = true },
	{}
};

static const struct profile_key firmware_keys[] = {
	{ "version", .text = true, .max = 17, .required = true },
	{ "board_id", .text = true, .max = 16 },
	{ "hardware_id", .max = UINT32_MAX },
	{}
};

static unsigned int violations;
static FILE *trace_log;

static bool read_version(struct card *card, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(profile_text(card->profile, "firmware.version"), ".", -1);
	u16 *numbers[] = { &card->version.major, &card->version.minor, &card->version.subminor };

	for (unsigned int i = 0; i < ARRAY_SIZE(numbers); i++) {
		u64 number;

		if (g_strv_length(parts) != ARRAY_SIZE(numbers) ||
		    !g_ascii_string_to_unsigned(parts[i], 10, 0, UINT16_MAX, &number, NULL))
			return profile_reject(card->profile, "firmware.version", error,
					      "expected three numbers, such as 16.35.2000");
		*numbers[i] = number;
	}
	return true;
}

static bool read_profile(struct card *card, GError **error)
{
	struct profile *profile = card->profile;

	/* The family decides which other keys exist. */
	profile_declare(profile, "profile", family_key);
	if (!profile_check_values(profile, error))
		return false;
	card->family = families[profile_number(profile, "profile.family")];

	profile_declare(profile, "firmware", firmware_keys);
	pci_declare_keys(profile);
	node_declare_keys(profile);
	card->family->declare_keys(profile);
	if (!profile_check(profile, error) || !raw_pages_check(profile, error))
		return false;

	card->board_id = profile_text(profile, "firmware.board_id");
	card->hardware_id = profile_number(profile, "firmware.hardware_id");
	return read_version(card, error);
}

static void free_hardware(struct card *card)
{
	g_clear_pointer(&card->node, node_free);
	g_clear_pointer(&card->pci, pci_free);
	fault_remove_card(card);
	pending_queue_free(card->pending);
	tally_free(card->tally);
	dma_free(card->dma);
	profile_free(card->profile);
	g_ptr_array_unref(card->flashed);
	g_ptr_array_unref(card->virtuals);
	g_free(card);
}

static struct card *new_function(struct card *physical, unsigned int index,
				 struct profile *profile, GError **error)
{
	struct card *card = g_new0(struct card, 1);

	card->index = index;
	card->profile = profile;
	card->physical = physical;
	card->function = physical ? physical->virtuals->len + 1 : 0;
	card->virtuals = g_ptr_array_new();
	card->flashed = g_ptr_array_new_with_free_func(g_free);
	card->dma = dma_new();
	card->pending = pending_queue_new(card);
	card->tally = tally_new();
	fault_add_card(card);
	if (read_profile(card, error))
		card->pci = pci_new(card, error);

	if (!card->pci || !card->family->create(card, error))
		g_clear_pointer(&card, free_hardware);
	return card;
}

struct card *card_new(unsigned int index, struct profile *profile, GError **error)
{
	return new_function(NULL, index, profile, error);
}

bool card_check_virtuals(const struct card *card, unsigned int count, GError **error)
{
	if (card->sibling)
		return fail(error, "virtual functions are not emulated on a chip with two functions");
	return pci_check_virtuals(card, count, error);
}

struct card *card_add_virtual(struct card *card, unsigned int index, struct profile *profile,
			      GError **error)
{
	struct card *virtual;

	if (!card->family->describe_virtual(card, profile, error)) {
		profile_free(profile);
		return NULL;
	}
	virtual = new_function(card, index, profile, error);
	if (virtual) {
		g_ptr_array_add(card->virtuals, virtual);
		pci_offer_virtual(card, virtual);
	}
	return virtual;
}

void card_free(struct card *card)
{
	/* After a reset, nothing in its firmware refers to them. */
	if (card->virtuals->len)
		card_reset(card);
	while (card->virtuals->len)
		card_free(g_ptr_array_steal_index(card->virtuals, card->virtuals->len - 1));

	card->family->destroy(card);
	free_hardware(card);
}

bool card_share_chip(struct card *first, struct card *second, GError **error)
{
	if (first->family->function_is_chip || pci_is_virtual(first) ||
	    pci_device_id(first) != pci_device_id(second) || first->family != second->family)
		return fail(error, "cards %u and %u cannot share a chip: %s", first->index,
			    second->index, "that needs two physical mlx5 functions of one model");

	first->sibling = second;
	second->sibling = first;
	return true;
}

static void add_health(const struct card *card, struct json_object *status)
{
	static const char *const conditions[] = {
		[CARD_HEALTHY] = "healthy", [CARD_FENCED] = "healthy", [CARD_FROZEN] = "frozen",
		[CARD_FATAL] = "fatal", [CARD_OFF_BUS] = "off-bus",
	};

	json_add_text(status, "condition", conditions[card->condition]);
	json_add_number(status, "function_resets", card->resets[RESET_FUNCTION]);
	json_add_number(status, "chip_resets", card->resets[RESET_CHIP]);
	json_add_number(status, "unanswered", pending_count(card));
	json_add_number(status, "excused", card->excused);
	json_object_object_add(status, "bus_master",
			       json_object_new_boolean(pci_is_bus_master(card)));
}

static void add_place(const struct card *card, struct json_object *status)
{
	json_add_number(status, "physical", card->physical->index);
	json_add_number(status, "function", card->function);
	json_add_number(status, "devfn", pci_virtual_devfn(card));
	json_object_object_add(status, "vf_enable", json_object_new_boolean(pci_vf_enabled(card)));
}

struct json_object *card_status(struct card *card)
{
	const struct pci_counters *counters = pci_counters(card);
	struct json_object *status = json_object_new_object();

	json_add_number(status, "card", card->index);
	json_add_text(status, "family", card->family->name);
	json_add_number(status, "commands", card->commands);
	latency_status(card, status);
	json_add_number(status, "mmio_reads", counters->reads);
	json_add_number(status, "mmio_writes", counters->writes);
	json_add_number(status, "interrupts", counters->interrupts);
	json_add_number(status, "dma_bytes", dma_bytes_moved(card));
	json_object_object_add(status, "ports", node_status(card->node));
	add_health(card, status);
	if (card->physical)
		add_place(card, status);
	card->family->status(card, status);
	return status;
}

void card_add_page(struct json_object *pages, const char *name, const void *page, size_t size)
{
	g_autofree char *text = hex_text(page, size);

	json_add_text(pages, name, text);
}

static __printf(2, 0) void report(const struct card *card, const char *format, va_list arguments)
{
	g_autofree char *message = NULL;

	if (++violations > MAX_VIOLATIONS_SHOWN)
		return;

	message = g_strdup_vprintf(format, arguments);
	fprintf(stderr, "cxemu: violation: card %u: %s\n", card->index, message);
	if (violations == MAX_VIOLATIONS_SHOWN)
		fprintf(stderr, "cxemu: further violations are only counted\n");
}

void card_violation(struct card *card, const char *format, ...)
{
	va_list arguments;

	if (card->excusing) {
		card->excused++;
		return;
	}
	va_start(arguments, format);
	report(card, format, arguments);
	va_end(arguments);
}

void card_dma_violation(const struct card *card, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(card, format, arguments);
	va_end(arguments);
}

void card_excuse(struct card *card)
{
	card->excusing = true;
}

void card_leak(struct card *card, const char *what, size_t count)
{
	if (count)
		card_violation(card, "leak: %zu %s", count, what);
}

unsigned int violation_count(void)
{
	return violations;
}

void trace_log_to(FILE *file)
{
	trace_log = file;
}

void card_trace(struct card *card, const char *command, unsigned int status,
		const char *details, ...)
{
	va_list arguments;

	card->commands++;
	latency_end(card, command);
	if (!trace_log)
		return;

	fprintf(trace_log, "%u %s status=%u", card->index, command, status);
	if (details) {
		fputc(' ', trace_log);
		va_start(arguments, details);
		vfprintf(trace_log, details, arguments);
		va_end(arguments);
	}
	fputc('\n', trace_log);
}
