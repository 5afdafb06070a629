// SPDX-License-Identifier: GPL-2.0
/* The check of a process's commands: what it refuses, forces and finds named. */
#include <connectx/mlx5/devx.h>
#include <linux/mlx5/qp.h>

#include "cx_test.h"

#define UID	7

static struct cx_mlx5_devx_cmd *command(struct kunit *test, enum cx_mlx5_devx_use use, u16 opcode,
					size_t size)
{
	struct cx_mlx5_devx_cmd *cmd = kunit_kzalloc(test, sizeof(*cmd) + 2 * size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, cmd);
	*cmd = (struct cx_mlx5_devx_cmd) { .use = use, .uid = UID, .in = cmd + 1, .in_size = size };
	cmd->names = cmd->in + size;
	MLX5_SET(nop_in, cmd->in, opcode, opcode);
	return cmd;
}

#define COMMAND(use, name, layout, more) \
	command(test, CX_MLX5_DEVX_##use, MLX5_CMD_OP_##name, MLX5_ST_SZ_BYTES(layout) + (more))

static void expect_refusal(struct kunit *test, struct cx_mlx5_devx_cmd *cmd, const char *fault)
{
	int error = strcmp(fault, "opcode") ? -EINVAL : -EOPNOTSUPP;

	KUNIT_ASSERT_EQ_MSG(test, cx_mlx5_devx_check(cmd), error, "%s", fault);
	KUNIT_EXPECT_STREQ(test, cmd->fault, fault);
}

static bool names(const struct cx_mlx5_devx_cmd *cmd, enum cx_mlx5_type type, u32 number)
{
	for (unsigned int i = 0; i < cmd->num_names; i++)
		if (cmd->names[i] == cx_mlx5_name(type, number))
			return true;
	return false;
}

static void only_the_listed_commands_pass(struct kunit *test)
{
	static const unsigned int listed[] = {
		[CX_MLX5_DEVX_GENERAL] = 6, [CX_MLX5_DEVX_CREATE] = 14,
		[CX_MLX5_DEVX_MODIFY] = 10, [CX_MLX5_DEVX_QUERY] = 7,
	};

	for (int use = 0; use < ARRAY_SIZE(listed); use++) {
		struct cx_mlx5_devx_cmd *cmd = command(test, use, 0, CX_MLX5_DEVX_LEAST);
		unsigned int known = 0;

		for (u32 opcode = 0; opcode <= U16_MAX; opcode++) {
			MLX5_SET(nop_in, cmd->in, opcode, opcode);
			known += !cx_mlx5_devx_check(cmd) || strcmp(cmd->fault, "opcode");
		}
		KUNIT_EXPECT_EQ(test, known, listed[use]);
	}
	expect_refusal(test, COMMAND(MODIFY, DESTROY_QP, destroy_qp_in, 0), "opcode");
	expect_refusal(test, COMMAND(GENERAL, QUERY_QP, query_qp_in, 0), "opcode");
}

static void a_qp_lies_in_registered_memory(struct kunit *test)
{
	struct cx_mlx5_devx_cmd *cmd = COMMAND(CREATE, CREATE_QP, create_qp_in, 0);

	MLX5_SET(create_qp_in, cmd->in, uid, CX_MLX5_SHARED_UID);
	MLX5_SET(create_qp_in, cmd->in, wq_umem_id, 0x11);
	MLX5_SET(create_qp_in, cmd->in, qpc.pd, 0x22);
	MLX5_SET(create_qp_in, cmd->in, qpc.cqn_snd, 0x33);
	MLX5_SET(create_qp_in, cmd->in, qpc.rq_type, MLX5_SRQ_RQ);
	KUNIT_ASSERT_EQ(test, cx_mlx5_devx_check(cmd), 0);

	KUNIT_EXPECT_EQ(test, MLX5_GET(create_qp_in, cmd->in, uid), UID);
	KUNIT_EXPECT_TRUE(test, MLX5_GET(create_qp_in, cmd->in, wq_umem_valid));
	KUNIT_EXPECT_TRUE(test, MLX5_GET(create_qp_in, cmd->in, qpc.dbr_umem_valid));
	KUNIT_EXPECT_TRUE(test, names(cmd, CX_MLX5_UMEM, 0x11));
	KUNIT_EXPECT_TRUE(test, names(cmd, CX_MLX5_PD, 0x22));
	KUNIT_EXPECT_TRUE(test, names(cmd, CX_MLX5_CQ, 0x33));
	/* A zero in a field that the card will use is a number like any other. */
	KUNIT_EXPECT_TRUE(test, names(cmd, CX_MLX5_RMP, 0));
	KUNIT_EXPECT_TRUE(test, names(cmd, CX_MLX5_UMEM, 0));
	KUNIT_EXPECT_FALSE(test, names(cmd, CX_MLX5_Q_COUNTER, 0));
}

#define EXPECT_REFUSED(use, name, layout, field, value, fault) ({		\
	struct cx_mlx5_devx_cmd *cmd = COMMAND(use, name, layout, 8);		\
	MLX5_SET(layout, cmd->in, field, value);				\
	expect_refusal(test, cmd, fault);					\
})

static void each_refusal_names_its_field(struct kunit *test)
{
	EXPECT_REFUSED(CREATE, CREATE_QP, create_qp_in, qpc.rlky, 1, "qpc.rlky");
	EXPECT_REFUSED(CREATE, CREATE_QP, create_qp_in, qpc.st, MLX5_QP_ST_QP1, "qpc.st");
	EXPECT_REFUSED(CREATE, CREATE_QP, create_qp_in, wq_umem_id, BIT(24), "wq_umem_id");
	EXPECT_REFUSED(MODIFY, RST2INIT_QP, rst2init_qp_in, qpc.fre, 1, "qpc.fre");
	EXPECT_REFUSED(MODIFY, MODIFY_CQ, modify_cq_in, op_mod, 1, "op_mod");
	EXPECT_REFUSED(GENERAL, QUERY_HCA_CAP, query_hca_cap_in, other_function, 1, "other_vport");
	EXPECT_REFUSED(CREATE, ALLOC_PD, general_obj_in_cmd_hdr, vhca_tunnel_id, 1, "vhca_tunnel_id");
	EXPECT_REFUSED(CREATE, CREATE_RQT, create_rqt_in, rqt_context.rqt_actual_size, 3,
		       "rqt_actual_size");
	expect_refusal(test, COMMAND(CREATE, CREATE_MKEY, create_mkey_in, 0),
		       "memory_key_mkey_entry.access_mode_1_0");
	expect_refusal(test, COMMAND(CREATE, CREATE_CQ, create_cq_in, -4), "its length");
}

static void a_key_lists_keys_and_never_pages(struct kunit *test)
{
	struct cx_mlx5_devx_cmd *cmd = COMMAND(CREATE, CREATE_MKEY, create_mkey_in, 32);
	struct mlx5_klm *list = MLX5_ADDR_OF(create_mkey_in, cmd->in, klm_pas_mtt);
	void *mkc = MLX5_ADDR_OF(create_mkey_in, cmd->in, memory_key_mkey_entry);

	list[1].key = cpu_to_be32(0x445566);
	MLX5_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_KSM);
	KUNIT_ASSERT_EQ(test, cx_mlx5_devx_check(cmd), 0);
	KUNIT_EXPECT_TRUE(test, names(cmd, CX_MLX5_MKEY, 0x4455));

	MLX5_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_MTT);
	expect_refusal(test, cmd, "klm_pas_mtt");
}

static struct kunit_case mlx5_devx_cases[] = {
	KUNIT_CASE(only_the_listed_commands_pass),
	KUNIT_CASE(a_qp_lies_in_registered_memory),
	KUNIT_CASE(each_refusal_names_its_field),
	KUNIT_CASE(a_key_lists_keys_and_never_pages),
	{}
};

static struct kunit_suite mlx5_devx_suite = {
	.name = "connectx_mlx5_devx",
	.test_cases = mlx5_devx_cases,
};
kunit_test_suite(mlx5_devx_suite);
