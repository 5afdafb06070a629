// SPDX-License-Identifier: GPL-2.0
/*
 * The command queue: descriptors, chains of mailboxes, and completion.
 *
 * The first 16 bytes of an input or output lie in the descriptor, the rest in
 * mailbox blocks. The input is read at the doorbell, and the output written when
 * the command has run. Later commands overtake one that waits, as for pages.
 */
#include "command.h"
#include "eq.h"
#include "fault/fault.h"
#include "pci/dma.h"

#define DESCRIPTOR_TYPE_PCIE	7
#define INLINE_SIZE		16
#define SHORTEST_MESSAGE	8
#define CHECKSUMS_ENABLED	3

#define BLOCK_SIZE		IFC_SIZE(cmd_if_box)
#define BLOCK_DATA_SIZE		512
#define BLOCK_ALIGNMENT		1024

/* How a command failed to reach firmware at all. */
enum delivery {
	DELIVERED		= 0x00,
	BAD_SIGNATURE		= 0x01,
	BAD_TOKEN		= 0x02,
	BAD_BLOCK_NUMBER	= 0x03,
	BAD_OUTPUT_POINTER	= 0x04,
	BAD_INPUT_POINTER	= 0x05,
	BAD_INPUT_SIZE		= 0x07,
	BAD_OUTPUT_SIZE		= 0x08,
	BAD_DESCRIPTOR		= 0x10,
};

static const char *const delivery_texts[] = {
	[BAD_SIGNATURE] = "a signature is wrong",
	[BAD_TOKEN] = "a mailbox's token is not the descriptor's",
	[BAD_BLOCK_NUMBER] = "mailboxes are not numbered upwards from 0",
	[BAD_OUTPUT_POINTER] = "an output mailbox is missing or not aligned to 1 KiB",
	[BAD_INPUT_POINTER] = "an input mailbox is missing or not aligned to 1 KiB",
	[BAD_INPUT_SIZE] = "the input length is below 8 bytes or above 256 MiB",
	[BAD_OUTPUT_SIZE] = "the output length is below 8 bytes or above 256 MiB",
	[BAD_DESCRIPTOR] = "the descriptor's type is not 7",
};

enum chain_action {
	READ_INPUT,
	CHECK_OUTPUT,
	WRITE_OUTPUT,
};

/* The byte that makes the exclusive or of @size bytes and itself all ones. */
static u8 signature(const u8 *bytes, size_t size)
{
	u8 sum = 0xff;

	while (size--)
		sum ^= *bytes++;
	return sum;
}

static bool checks_signatures(const struct hca *hca)
{
	return CAP(hca, cmdif_checksum) == CHECKSUMS_ENABLED;
}

static void sign_block(u8 *block)
{
	IFC_SET(cmd_if_box, block, ctrl_signature,
		signature(block + BLOCK_DATA_SIZE, BLOCK_SIZE - BLOCK_DATA_SIZE - 2));
	IFC_SET(cmd_if_box, block, signature, signature(block, BLOCK_SIZE - 1));
}

static enum delivery check_block(const struct command *command, const u8 *block, u32 number)
{
	u8 token = IFC_GET(cmd_queue_entry, command->descriptor, token);

	if (IFC_GET(cmd_if_box, block, block_number) != number)
		return BAD_BLOCK_NUMBER;
	return IFC_GET(cmd_if_box, block, token) == token ? DELIVERED : BAD_TOKEN;
}

static enum delivery walk_chain(struct command *command, enum chain_action action)
{
	const u8 *descriptor = command->descriptor;
	struct card *card = command->hca->card;
	bool input = action == READ_INPUT;
	u32 length = input ? command->in_length : command->out_length;
	u64 address = get_be64(input ?
			       IFC_AT(cmd_queue_entry, descriptor, input_mailbox_pointer_63_32) :
			       IFC_AT(cmd_queue_entry, descriptor, output_mailbox_pointer_63_32));

	for (u32 done = INLINE_SIZE, number = 0; done < length; done += BLOCK_DATA_SIZE, number++) {
		u32 part = MIN(length - done, BLOCK_DATA_SIZE);
		enum delivery delivery;
		u8 block[BLOCK_SIZE];

		if (!address || address % BLOCK_ALIGNMENT ||
		    !dma_read(card, address, block, sizeof(block), "a mailbox"))
			return input ? BAD_INPUT_POINTER : BAD_OUTPUT_POINTER;
		delivery = check_block(command, block, number);
		if (delivery)
			return delivery;

		if (input) {
			if (checks_signatures(command->hca) && signature(block, sizeof(block)))
				return BAD_SIGNATURE;
			memcpy(command->in + done, block, part);
		} else if (action == WRITE_OUTPUT) {
			memcpy(block, command->out + done, part);
			sign_block(block);
			dma_write(card, address, block, sizeof(block), "a mailbox");
		}
		address = get_be64(IFC_AT(cmd_if_box, block, next_pointer_63_32));
	}
	return DELIVERED;
}

static enum delivery receive(struct command *command)
{
	const u8 *descriptor = command->descriptor;

	command->in_length = IFC_GET(cmd_queue_entry, descriptor, input_length);
	command->out_length = IFC_GET(cmd_queue_entry, descriptor, output_length);

	if (IFC_GET(cmd_queue_entry, descriptor, type) != DESCRIPTOR_TYPE_PCIE)
		return BAD_DESCRIPTOR;
	if (checks_signatures(command->hca) && signature(descriptor, sizeof(command->descriptor)))
		return BAD_SIGNATURE;
	if (command->in_length < SHORTEST_MESSAGE || command->in_length > LONGEST_MESSAGE)
		return BAD_INPUT_SIZE;
	if (command->out_length < SHORTEST_MESSAGE || command->out_length > LONGEST_MESSAGE)
		return BAD_OUTPUT_SIZE;

	command->in = g_malloc(MAX(command->in_length, INLINE_SIZE));
	command->out = g_malloc0(MAX(command->out_length, INLINE_SIZE));
	memcpy(command->in, IFC_AT(cmd_queue_entry, descriptor, command_input_inline_data),
	       INLINE_SIZE);
	return walk_chain(command, READ_INPUT) ?: walk_chain(command, CHECK_OUTPUT);
}

static u64 slot_address(const struct hca *hca, unsigned int slot)
{
	return hca->queue.address + ((u64)slot << hca_setting(hca, "firmware.log_cmdq_stride"));
}

static void free_slot(struct hca *hca, unsigned int slot)
{
	struct command *command = g_steal_pointer(&hca->queue.slots[slot]);

	if (!command)
		return;
	g_free(command->in);
	g_free(command->out);
	g_free(command);
}

static void complete(struct hca *hca, unsigned int slot, enum delivery delivery, bool by_event)
{
	struct command *command = hca->queue.slots[slot];
	struct stray_event event = { HCA_EVENT_COMMAND, .number = BIT(slot) };
	u8 *descriptor = command->descriptor;
	size_t size = sizeof(command->descriptor);

	if (!delivery) {
		fault_corrupt_reply(&command->pending, command->out, command->out_length);
		memcpy(IFC_AT(cmd_queue_entry, descriptor, command_output_inline_data),
		       command->out, INLINE_SIZE);
		delivery = walk_chain(command, WRITE_OUTPUT);
	}
	if (delivery)
		card_violation(hca->card, "command slot %u: %s", slot, delivery_texts[delivery]);

	IFC_SET(cmd_queue_entry, descriptor, status, delivery);
	IFC_SET(cmd_queue_entry, descriptor, ownership, 0);
	IFC_SET(cmd_queue_entry, descriptor, signature, 0);
	IFC_SET(cmd_queue_entry, descriptor, signature, signature(descriptor, size));
	dma_publish(hca->card, slot_address(hca, slot), descriptor, size, size - 1,
		    "a command descriptor");
	if (by_event)
		mlx5_command_event(hca, slot);
	if (by_event && !delivery)
		pending_repeat_event(&command->pending, &event);
	free_slot(hca, slot);
}

static void execute(struct hca *hca, unsigned int slot)
{
	/* The command that creates the EQ for completions is not itself reported there. */
	bool by_event = hca->event_queues[HCA_EVENT_COMMAND];

	if (mlx5_dispatch(hca->queue.slots[slot]))
		complete(hca, slot, DELIVERED, by_event);
	else
		hca->queue.slots[slot]->lacks_pages = true;
}

static void drop_commands(struct hca *hca)
{
	pending_discard_all(hca->card);
	for (unsigned int slot = 0; slot < HCA_MAX_COMMANDS; slot++)
		free_slot(hca, slot);
}

void mlx5_cmdq_retry(struct hca *hca)
{
	hca->pages.answered = false;
	for (unsigned int slot = 0; slot < HCA_MAX_COMMANDS; slot++) {
		if (hca->queue.slots[slot] && hca->queue.slots[slot]->lacks_pages &&
		    hca->card->condition == CARD_HEALTHY)
			execute(hca, slot);
	}
	if (!hca->pages.refused)
		mlx5_pages_balance(hca);
	hca->pages.refused = false;
}

static void run(struct pending *pending)
{
	struct command *command = container_of(pending, struct command, pending);
	struct hca *hca = command->hca;
	bool was_enabled = hca->enabled;

	execute(hca, command->slot);
	/* Commands that wait die with a function that this one has halted. */
	if (was_enabled && !hca->enabled)
		drop_commands(hca);
	else
		mlx5_cmdq_retry(hca);

	for_each_virtual(vf, hca) {
		if (vf->pages.answered)
			mlx5_cmdq_retry(vf);
	}
}

static bool may_start(struct hca *hca, unsigned int slot)
{
	const char *fault = NULL;

	if (!hca->queue.address)
		fault = "the queue has no address";
	else if (!hca->queue.seen_ready)
		fault = "the driver has not waited for firmware since it gave the queue";
	else if (slot >> hca_setting(hca, "firmware.log_cmdq_size"))
		fault = "it is beyond the queue";
	else if (hca->queue.slots[slot])
		fault = "its last command is not answered yet";

	if (fault)
		card_violation(hca->card, "doorbell for command slot %u: %s", slot, fault);
	return !fault;
}

static void start(struct hca *hca, unsigned int slot)
{
	struct command *command = g_new0(struct command, 1);
	enum delivery delivery;

	command->hca = hca;
	command->slot = slot;
	hca->queue.slots[slot] = command;
	if (!dma_read(hca->card, slot_address(hca, slot), command->descriptor,
		      sizeof(command->descriptor), "a command descriptor")) {
		free_slot(hca, slot);
		return;
	}
	if (!IFC_GET(cmd_queue_entry, command->descriptor, ownership)) {
		card_violation(hca->card, "doorbell for command slot %u: software still owns it",
			       slot);
		free_slot(hca, slot);
		return;
	}

	delivery = receive(command);
	if (delivery) {
		complete(hca, slot, delivery, true);
		return;
	}
	command->pending = (struct pending){ hca->card, mlx5_identify(command), run };
	command->pending.modifier = command->op_mod;
	command->pending.register_id = mlx5_register_id(command);
	pending_submit(&command->pending);
}

void mlx5_cmdq_doorbell(struct hca *hca, u32 slots)
{
	for (unsigned int slot = 0; slot < HCA_MAX_COMMANDS; slot++) {
		if (slots & BIT(slot) && may_start(hca, slot))
			start(hca, slot);
	}
}

void mlx5_cmdq_reset(struct hca *hca)
{
	drop_commands(hca);
	hca->queue = (struct command_queue){ };
}
