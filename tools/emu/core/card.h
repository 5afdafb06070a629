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

#include "io/report.h"
#include "lib/bits.h"
#include "lib/error.h"
#include "lib/profile.h"

struct card;
struct hidden;

/* The first two have live firmware. */
enum card_condition { CARD_HEALTHY, CARD_FENCED, CARD_FROZEN, CARD_FATAL, CARD_OFF_BUS };

/* Each cures what those before it do. */
enum reset_depth { RESET_NONE, RESET_FUNCTION, RESET_CHIP, RESET_NEVER };

/* An event that nothing on the card has caused. Each type takes the fields that it has. */
struct stray_event {
	u8 type;
	u8 subtype;
	u8 port;
	u8 status;
	u32 number;
	u64 result;
	bool overflows;		/* it is repeated until its queue has overflowed */
};

/**
 * struct family - the firmware of one family of cards
 * @name: the value of "profile.family" that selects it
 * @function_is_chip: a function-level reset is one of the whole chip
 * @declare_keys: declares its own profile keys
 * @create: powers on: sets card->firmware, and card->node from node_new()
 * @destroy: frees the firmware, judging no leak; the node is freed after it
 * @reset: returns to the power-on state, judging no leak: the function or the
 *	machine was reset, or the guest has gone. Claimed pages are already
 *	released and the node is reset after it.
 * @restart: what becomes of a function when its chip resets itself
 * @thaw: takes up the work that was rung in while the card was frozen
 * @leave_running: puts firmware in the state in which a boot ROM leaves it
 * @knows_command: whether the trace can show this name
 * @post_event: false if no event queue has room for it
 * @bar_read: fills @data, which arrives zeroed, with the bytes in bus order.
 *	The access lies inside the BAR and is 1 to 8 bytes long.
 * @bar_write: likewise. A BlueFlame copy arrives as successive writes.
 * @config_read: optional. Serves a dword of configuration space that the PCI
 *	function does not define: the body of the vendor capability (see
 *	pci_vendor_capability()), or a gap between capabilities.
 * @config_write: optional, likewise
 * @status: adds "objects" (kind -> live count) and "pages" (a count) to @status
 * @pages: adds the unmasked firmware pages to @pages with card_add_page()
 * @list_hidden: calls hidden_add() for each value of the profile that its mask hides
 * @flashed_keys: patterns of the keys that new firmware can change; NULL ends them
 * @check_flashed: optional. Checks those values that their declarations do not.
 * @run_flashed: reads those keys again, just after a reset
 * @describe_virtual: turns a copy of the card's @profile into that of its
 *	next virtual function, or says why it can have none.
 */
struct family {
	const char *name;
	void (*declare_keys)(struct profile *profile);
	bool (*create)(struct card *card, GError **error);
	void (*destroy)(struct card *card);
	void (*reset)(struct card *card);
	void (*restart)(struct card *card);
	void (*thaw)(struct card *card);
	void (*leave_running)(struct card *card, bool owned);
	bool (*knows_command)(const char *name);
	bool (*post_event)(struct card *card, const struct stray_event *event);
	void (*bar_read)(struct card *card, unsigned int bar, u64 offset, void *data, size_t size);
	void (*bar_write)(struct card *card, unsigned int bar, u64 offset, const void *data,
			  size_t size);
	u32 (*config_read)(struct card *card, unsigned int offset);
	void (*config_write)(struct card *card, unsigned int offset, u32 value);
	void (*status)(struct card *card, struct json_object *status);
	void (*pages)(struct card *card, struct json_object *pages);
	void (*list_hidden)(struct card *card, struct hidden *hidden);
	const char *const *flashed_keys;
	bool (*check_flashed)(const struct card *card, GError **error);
	void (*run_flashed)(struct card *card);
	bool (*describe_virtual)(const struct card *card, struct profile *profile, GError **error);
	bool function_is_chip;
};

extern const struct family mlx4_family, mlx5_family;

/**
 * struct card - one emulated card
 * @index: its place on the command line, from 0
 * @profile: what it is
 * @flashed: KEY=VALUE texts that override it from the next reset on
 * @family: its firmware's operations
 * @firmware: that firmware's state
 * @pci: its configuration space and interrupts
 * @dma: its view of guest memory
 * @node: its ports
 * @version: "firmware.version"
 * @board_id: "firmware.board_id", at most 16 characters
 * @hardware_id: "firmware.hardware_id": the revision << 16 | the chip
 * @commands: how many firmware commands it has answered
 * @tally: the same by name, with the time that they took
 * @sibling: the other function of its chip, or NULL
 * @physical: the card whose virtual function it is, or NULL
 * @function: its number there, from 1; otherwise 0
 * @virtuals: its own virtual functions, enabled or not, which it frees
 * @pending: the commands that it has yet to run
 * @faults: those set on it
 * @condition: what they make of it; unless healthy it runs no command and no queue
 * @fenced: the driver has taken bus mastering away, so whatever needs DMA waits or is lost
 * @touched: a guest has accessed a BAR, or reset the function
 * @resets: how many it has had since, by depth
 * @excusing: see card_excuse()
 * @excused: what would otherwise have been violations
 */
struct card {
	unsigned int index;
	struct profile *profile;
	GPtrArray *flashed;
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
	struct tally *tally;
	struct card *sibling;
	struct card *physical;
	unsigned int function;
	GPtrArray *virtuals;
	struct pending_queue *pending;
	struct fault *faults;
	enum card_condition condition;
	bool fenced;
	bool touched;
	u64 resets[RESET_NEVER];
	bool excusing;
	u64 excused;
};

/* Takes @profile, also when it fails. */
struct card *card_new(unsigned int index, struct profile *profile, GError **error);
/* Whether @card can have so many virtual functions. */
bool card_check_virtuals(const struct card *card, unsigned int count, GError **error);
/* Adds the next of them, from a second copy of its @profile, which it takes. */
struct card *card_add_virtual(struct card *card, unsigned int index, struct profile *profile,
			      GError **error);
void card_free(struct card *card);
bool card_share_chip(struct card *first, struct card *second, GError **error);
struct json_object *card_status(struct card *card);
void card_add_page(struct json_object *pages, const char *name, const void *page, size_t size);

/* flash.c. The first notes KEY=VALUE, and a reset calls the second. */
bool card_flash(struct card *card, const char *assignment, GError **error);
void card_run_flashed(struct card *card);

/* reset.c. The first is a reset of the bus or a loss of power, which reaches each function. */
void card_reset(struct card *card);
void card_reset_function(struct card *card);
/* A virtual function's VF Enable is gone, and with it all that the function held. */
void card_disable_virtual(struct card *card);
/* Resets both functions. Unless @card's driver has @asked for it, nobody expects that. */
void card_restart_chip(struct card *card, bool asked);
void card_set_condition(struct card *card, enum card_condition condition);
void card_set_fenced(struct card *card, bool fenced);

/* The driver broke a rule of the hardware, or leaked: logs it, and fails the run. */
__printf(2, 3) void card_violation(struct card *card, const char *format, ...);
/* One that would corrupt the host's memory, and which nothing excuses. */
__printf(2, 3) void card_dma_violation(const struct card *card, const char *format, ...);
/*
 * A fault has made the driver's picture of the card wrong. Until the driver
 * starts the card afresh, its violations and leaks are only counted.
 */
void card_excuse(struct card *card);
/* A violation that reads "leak: COUNT WHAT"; nothing if @count is 0. */
void card_leak(struct card *card, const char *what, size_t count);
unsigned int violation_count(void);

void trace_log_to(FILE *file);
/* Call once for each command answered. @details may be NULL. */
__printf(4, 5)
void card_trace(struct card *card, const char *command, unsigned int status,
		const char *details, ...);

#endif
