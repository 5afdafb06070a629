/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Firmware commands.
 *
 * Each file lists its commands in a table. What a row says is checked before
 * the handler runs. A handler returns true, or false from mlx5_refuse() or
 * mlx5_decline(), having changed nothing.
 */
#ifndef CXEMU_MLX5_COMMAND_H
#define CXEMU_MLX5_COMMAND_H

#include "core/pending.h"
#include "hca.h"

/* The emulator's own limit on an input, an output, or the translations of one key. */
#define LONGEST_MESSAGE (256 << 20)

enum command_status {
	COMMAND_OK		= 0x00,
	BAD_OPCODE		= 0x02,
	BAD_PARAMETER		= 0x03,
	BAD_SYSTEM_STATE	= 0x04,
	BAD_RESOURCE		= 0x05,
	LIMIT_EXCEEDED		= 0x08,
	BAD_RESOURCE_STATE	= 0x09,
	NO_RESOURCES		= 0x0f,
	BAD_QP_STATE		= 0x10,
	BAD_PACKET		= 0x30,
	TOO_MANY_CQES		= 0x40,
	BAD_INPUT_LENGTH	= 0x50,
	BAD_OUTPUT_LENGTH	= 0x51,
};

/**
 * struct command - one command, copied out of guest memory
 * @pending: its place among those that wait, and the faults that befall it
 * @slot: in the command queue
 * @lacks_pages: it has run, and must run again when firmware has more
 * @hca: the function that it was sent to
 * @type: its row, or NULL if the opcode is unknown
 * @in: its input, header included
 * @in_length: at least the size of the input's layout
 * @out: its output, zeroed; the status and a new object's number are added for the handler
 * @out_length: at least the size of the output's layout
 * @op_mod: from the header
 * @uid: likewise
 * @from_process: a process may have caused its refusal, which is then no violation
 * @object: the one that it acts on or creates
 * @status: why it failed
 * @syndrome: which check it failed
 * @descriptor: its entry in the command queue
 */
struct command {
	struct pending pending;
	unsigned int slot;
	bool lacks_pages;
	struct hca *hca;
	const struct command_type *type;
	u8 *in;
	u32 in_length;
	u8 *out;
	u32 out_length;
	u16 op_mod;
	u16 uid;
	bool from_process;
	struct object *object;
	enum command_status status;
	u32 syndrome;
	u8 descriptor[IFC_SIZE(cmd_queue_entry)];
};

/**
 * struct command_type - a row of a command table, which an empty row ends
 * @opcode: filled by COMMAND(), like the next five
 * @name: for traces and messages
 * @layout: of the input
 * @in_size: of the input, without any list that follows it
 * @out_size: likewise
 * @run: the handler
 * @phases: when it is allowed; PHASE_RUNNING if not given
 * @max_op_mod: the greatest modifier
 * @needs: the capability that announces it, if any
 * @acts_on: the kind of object that it names, which must exist
 * @creates: the kind of object that it makes
 * @log: adds its input to a --fields record; NULL if it sets nothing up
 * @query_op_mod: if not 0, the modifier with which it only reads, and is not logged
 * @shareable: its uid may be SHARED_UID
 */
struct command_type {
	u16 opcode;
	const char *name;
	const char *layout;
	u32 in_size;
	u32 out_size;
	bool (*run)(struct command *command);
	unsigned int phases;
	u16 max_op_mod;
	struct field needs;
	const struct object_type *acts_on;
	const struct object_type *creates;
	void (*log)(const struct command *command, struct record *record);
	u16 query_op_mod;
	bool shareable;
};

/* The owner of an object that every user context may name. */
#define SHARED_UID 0xffff

/* For a command whose output may be shorter than its layout. */
#define SIZED_COMMAND(op, ifc, handler, size)					\
	.opcode = MLX5_CMD_OP_##op, .name = #op, .layout = #ifc "_in",		\
	.in_size = IFC_SIZE(ifc##_in), .out_size = size, .run = handler

#define COMMAND(op, ifc, handler) SIZED_COMMAND(op, ifc, handler, IFC_SIZE(ifc##_out))

extern const struct command_type mlx5_caps_commands[], mlx5_counter_commands[],
	mlx5_cq_commands[], mlx5_domain_commands[], mlx5_eq_commands[], mlx5_lifecycle_commands[],
	mlx5_mcast_commands[], mlx5_mkey_commands[], mlx5_page_commands[], mlx5_qp_commands[],
	mlx5_qp_state_commands[], mlx5_register_commands[], mlx5_wq_commands[],
	mlx5_srq_commands[], mlx5_uar_commands[], mlx5_vport_commands[], mlx5_nic_commands[],
	mlx5_flow_commands[], mlx5_tir_commands[], mlx5_roce_commands[],
	mlx5_flow_entry_commands[], mlx5_flow_counter_commands[], mlx5_eswitch_commands[],
	mlx5_scheduling_commands[], mlx5_page_fault_commands[], mlx5_memic_commands[],
	mlx5_psv_commands[], mlx5_dct_commands[], mlx5_uctx_commands[], mlx5_umem_commands[];

/* Finds the type of @command, and returns its name. */
const char *mlx5_identify(struct command *command);
/* The register that @command accesses, or 0. */
u16 mlx5_register_id(const struct command *command);
/* Runs @command and fills its output. False if it must wait for pages, and be run again. */
bool mlx5_dispatch(struct command *command);
/* Counts a known command that has been answered, and writes its line of --trace. */
void mlx5_trace(const struct command *command);

/* Fails a command that no correct program sends; from the kernel, as a violation. Returns false. */
__printf(3, 4)
bool mlx5_refuse(struct command *command, enum command_status status, const char *format, ...);
/* Fails a command through no fault of the driver, as when a table is full. Returns false. */
bool mlx5_decline(struct command *command, enum command_status status);

/* Checks that refuse the command when they do not hold. */
bool mlx5_at_most(struct command *command, const char *name, u64 value, u64 max);
bool mlx5_within(struct command *command, const char *name, u64 value, u64 min, u64 max);
/* If @used, the capability or feature @name must be @present. */
bool mlx5_supported(struct command *command, const char *name, bool used, bool present);
bool mlx5_input_holds(struct command *command, u64 size);
bool mlx5_output_holds(struct command *command, u64 size);
/* For inputs whose third dword would name another function or virtual port. */
bool mlx5_own_function(struct command *command);
/* The function that it names: a PF's driver may name its VFs. Otherwise refuses, with NULL. */
struct hca *mlx5_named_function(struct command *command);
/* The same for a function or vport @number that stands elsewhere. */
struct hca *mlx5_function(struct command *command, unsigned int number);
/* As mlx5_own_function(), where that dword has embedded_cpu_function, for a BlueField. */
bool mlx5_names_itself(struct command *command);
/* As mlx5_named_function(), for the same commands. */
struct hca *mlx5_itself_or_virtual(struct command *command);
bool mlx5_in_phase(struct command *command, unsigned int phases);
/* Refuses, and returns NULL, if there is no such port. */
struct port *mlx5_port(struct command *command, unsigned int number);
/* Likewise of the function that a vport command names. A card with one port accepts 0. */
struct port *mlx5_vport(struct command *command, unsigned int number);

/* Handlers and loggers that many commands share. */
bool mlx5_nothing_to_do(struct command *command);
bool mlx5_destroy_object(struct command *command);
/* The first is for an input that may end in a page list, the second for any other list. */
void mlx5_log_input(const struct command *command, struct record *record);
void mlx5_log_fixed_input(const struct command *command, struct record *record);
/* Sums up a list of page addresses, which differ from run to run. */
void mlx5_log_page_list(struct record *record, const u8 *list, size_t size);

#endif
