// SPDX-License-Identifier: GPL-2.0
/*
 * The target for commands, WQEs and packets. It plays the script $FUZZ_SCRIPT to
 * the card $FUZZ_PROFILE, and each input is one of its moves, with patches. They
 * fall on the bytes that the move leaves open or, if there are none, on a packet.
 *
 * Setting a card up takes as long as a hundred moves, so it is done only now and
 * then. A finding may therefore need the inputs before it: rerun the same -seed.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "core/card.h"
#include "engine/engine.h"
#include "fabric/fabric.h"
#include "pci/dma.h"
#include "pci/pci.h"
#include "script.h"
#include "wire.h"

#define MEMORY_SIZE		(64 << 20)
#define MOVES_PER_RESET		1000
/* A reset does not undo what a subnet manager has set. */
#define MOVES_PER_CARD		(50 * MOVES_PER_RESET)
#define MICROSECONDS_PER_PASS	1000

static GArray *script;
static struct card *card;
static int memory_file;
static u8 *memory;
static int64_t now;

/* The card's time passes with the main loop's turns, so that runs repeat. */
int64_t g_get_monotonic_time(void)
{
	return now;
}

static void run_main_loop(unsigned int passes)
{
	while (passes-- && g_main_context_iteration(NULL, false))
		now += MICROSECONDS_PER_PASS;
}

/* The four commands that do this take longer than the work that they make ready for. */
static void restart_qp(u32 number)
{
	const struct engine_port *port = node_port(card->node, 1)->receiver;
	struct qp *qp = qp_find(port->engine, number);

	for (enum qp_state state = QP_RESET; state <= QP_RTS; state++)
		qp_set_state(qp, state);
}

static void take_step(const struct step_header *step, const u8 *bytes)
{
	u8 word[sizeof(u32)];

	switch (step->kind) {
	case STEP_MEMORY:
		memcpy(memory + step->address, bytes, step->size);
		break;
	case STEP_WRITE:
		for (u32 at = 0; at < step->size; at += sizeof(word))
			pci_bar_write(card, step->region, step->address + at, bytes + at,
				      sizeof(word));
		break;
	case STEP_READ:
		pci_bar_read(card, step->region, step->address, word, sizeof(word));
		break;
	case STEP_CONFIG:
		pci_config_write(card, step->address, bytes, step->size);
		break;
	case STEP_RUN:
		run_main_loop(step->address);
		break;
	case STEP_RESTART:
		restart_qp(step->address);
		break;
	}
}

static void play(const struct move *move, struct patches patches)
{
	static u8 patched[DMA_PAGE_SIZE];
	size_t start = 0;

	for (unsigned int i = 0; i < move->steps->len; i++) {
		const struct step *step = &g_array_index(move->steps, struct step, i);

		if (step->is.open) {
			memcpy(patched, step->bytes, step->is.size);
			apply_patches(patches, patched, step->is.size, start, move->open_bytes);
			start += step->is.size;
		}
		take_step(&step->is, step->is.open ? patched : step->bytes);
	}
}

static struct profile *load_profile(const struct move *set_up)
{
	struct profile *profile = profile_load(getenv("FUZZ_PROFILE"), NULL, NULL);

	for (unsigned int i = 0; i < set_up->steps->len; i++) {
		const struct step *step = &g_array_index(set_up->steps, struct step, i);

		if (step->is.kind == STEP_SETTING)
			g_assert_true(profile_override(profile, (const char *)step->bytes, NULL));
	}
	return profile;
}

static struct card *make_card(const struct move *set_up)
{
	struct card *made = card_new(0, load_profile(set_up), NULL);

	for (unsigned int i = 0; i < set_up->steps->len; i++) {
		if (g_array_index(set_up->steps, struct step, i).is.kind == STEP_VIRTUAL)
			g_assert_nonnull(card_add_virtual(made, made->virtuals->len + 1,
							  load_profile(set_up), NULL));
	}
	return made;
}

static void replace_card(const struct move *set_up)
{
	if (card) {
		card_free(card);
		fabric_stop();
	}
	fabric_start(false);
	card = make_card(set_up);
	g_assert_cmpint(dma_map(card, 0, MEMORY_SIZE, memory_file, 0, true), ==, 0);
}

static void reset_card(const struct move *set_up)
{
	unsigned int violations;

	now = 1;
	card_reset(card);
	g_assert_no_errno(madvise(memory, MEMORY_SIZE, MADV_REMOVE));
	violations = violation_count();
	play(set_up, (struct patches){});
	/* Whatever the inputs did, a reset must give a card that works. */
	g_assert_cmpuint(violation_count(), ==, violations);
	wire_guard(card->node);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	script = script_load(getenv("FUZZ_SCRIPT"));
	memory_file = memfd_create("guest", 0);
	g_assert_no_errno(ftruncate(memory_file, MEMORY_SIZE));
	memory = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file, 0);
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct move *set_up = &g_array_index(script, struct move, 0), *move;
	static unsigned long played;

	if (size < CHOICE_SIZE)
		return -1;
	if (played % MOVES_PER_CARD == 0)
		replace_card(set_up);
	if (played++ % MOVES_PER_RESET == 0)
		reset_card(set_up);

	move = set_up + 1 + input_choice(data, script->len - 1);
	if (!move->open_bytes)
		wire_spoil(input_patches(data, size));
	play(move, input_patches(data, size));
	wire_spoil((struct patches){});
	return 0;
}
