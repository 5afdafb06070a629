/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A card: one PCI function, the firmware of its family, and a node on the
 * fabric.
 *
 * The whole emulator runs in one thread, in GLib's default main context.
 * Messages from guests and packets are served at G_PRIORITY_DEFAULT, so work
 * that is queued at that priority takes turns with them.
 */
#ifndef CXEMU_CARD_H
#define CXEMU_CARD_H

#include "bits.h"
#include "error.h"
#include "profile.h"
#include "report.h"

struct card;

/**
 * struct family - the firmware of one family of cards
 * @name: the value of "profile.family" that selects it
 * @declare_keys: declares its own profile keys
 * @create: powers on: sets card->firmware, and card->node from node_new()
 * @destroy: frees the firmware, judging no leak; the node is freed after it
 * @reset: returns to the power-on state, judging no leak: the function or the
 *	machine was reset, or the guest has gone. Claimed pages are already
 *	released and the node is reset after it.
 * @bar_read: fills @data, which arrives zeroed, with the bytes in bus order.
 *	The access lies inside the BAR and is 1 to 8 bytes long.
 * @bar_write: likewise. A BlueFlame copy arrives as successive writes.
 * @config_read: optional. Serves a dword of configuration space that the PCI
 *	function does not define: the body of the vendor capability (see
 *	pci_vendor_capability()), or a gap between capabilities.
 * @config_write: optional, likewise
 * @status: adds "objects" (kind -> live count) and "pages" (a count) to @status
 * @pages: adds the unmasked firmware pages to @pages with card_add_page()
 */
struct family {
	const char *name;
	void (*declare_keys)(struct profile *profile);
	bool (*create)(struct card *card, GError **error);
	void (*destroy)(struct card *card);
	void (*reset)(struct card *card);
	void (*bar_read)(struct card *card, unsigned int bar, u64 offset, void *data, size_t size);
	void (*bar_write)(struct card *card, unsigned int bar, u64 offset, const void *data,
			  size_t size);
	u32 (*config_read)(struct card *card, unsigned int offset);
	void (*config_write)(struct card *card, unsigned int offset, u32 value);
	void (*status)(struct card *card, struct json_object *status);
	void (*pages)(struct card *card, struct json_object *pages);
};

extern const struct family mlx4_family, mlx5_family;

/**
 * struct card - one emulated card
 * @index: its place on the command line, from 0
 * @profile: what it is
 * @family: its firmware's operations
 * @firmware: that firmware's state
 * @pci: its configuration space and interrupts
 * @dma: its view of guest memory
 * @node: its ports
 * @version: "firmware.version"
 * @board_id: "firmware.board_id", at most 16 characters
 * @hardware_id: "firmware.hardware_id": the revision << 16 | the chip
 * @commands: how many firmware commands it has answered
 */
struct card {
	unsigned int index;
	struct profile *profile;
	const struct family *family;
	void *firmware;
	struct pci_function *pci;
	struct dma *dma;
	struct node *node;
	struct {
		u16 major, minor, subminor;
	} version;
	const char *board_id;
	u32 hardware_id;
	u64 commands;
};

/* Takes @profile, also when it fails. */
struct card *card_new(unsigned int index, struct profile *profile, GError **error);
void card_free(struct card *card);
void card_reset(struct card *card);
struct json_object *card_status(struct card *card);
void card_add_page(struct json_object *pages, const char *name, const void *page, size_t size);

/* The driver broke a rule of the hardware, or leaked: logs it, and fails the run. */
__printf(2, 3) void card_violation(const struct card *card, const char *format, ...);
/* A violation that reads "leak: COUNT WHAT"; nothing if @count is 0. */
void card_leak(const struct card *card, const char *what, size_t count);
unsigned int violation_count(void);

void trace_log_to(FILE *file);
/* Call once for each command answered. @details may be NULL. */
__printf(4, 5)
void card_trace(struct card *card, const char *command, unsigned int status,
		const char *details, ...);

#endif
