// SPDX-License-Identifier: GPL-2.0
/* INIT_HCA: tells firmware where the tables are and which options we want. */
#include <linux/bitfield.h>
#include <linux/cache.h>

#include "priv.h"

/* Where a table's address is followed by a size, that is in its low bits. */
struct init_hca {
	u8 version;			/* 0x00 */
	u8 reserved0[13];
	u8 cache_line;			/* 0x0e */
	u8 reserved1[5];
	__be32 options;			/* 0x14 */
	__be32 events;
	u8 reserved2[20];
	__be64 qpc;			/* 0x30 */
	u8 reserved3[16];
	__be64 srqc;			/* 0x48 */
	__be64 cqc;
	__be32 entry_sizes;
	u8 reserved4[4];
	__be64 altc;			/* 0x60 */
	u8 reserved5[8];
	__be64 auxc;			/* 0x70 */
	u8 reserved6[8];
	__be64 eqc;			/* 0x80 */
	__be32 system_eqs;
	u8 reserved7[4];
	__be64 rdmarc;			/* 0x90 */
	u8 reserved8[40];
	__be64 groups;			/* 0xc0 */
	u8 reserved9[8];
	__be32 log_group_size;		/* 0xd0 */
	__be32 log_buckets;
	__be32 log_groups;
	u8 reserved10[20];
	__be64 dmpt;			/* 0xf0 */
	__be32 log_keys;
	u8 reserved11[4];
	__be64 mtt;			/* 0x100 */
	__be64 cmpt;
	u8 reserved12[26];
	u8 log_uars;			/* 0x12a */
	u8 log_uar_pages;		/* the size of each: 0 is 4 KiB */
	u8 reserved13[20];
	char driver_version[64];	/* 0x140 */
};

static_assert(offsetof(struct init_hca, driver_version) == 0x140);

#define INIT_HCA_VERSION	2
#define CACHE_LINE_SIZE		GENMASK(7, 5)	/* log2, of 16-byte units */
#define CACHE_LINE_VALID	BIT(4)

#define OPTION_CHECK_AV_PORT	BIT(0)
#define OPTION_BIG_ENDIAN	BIT(1)		/* how atomics see host memory */
#define OPTION_IPOIB_CSUM	BIT(3)
#define OPTION_COUNTERS		BIT(4)
#define EVENTS_CABLE		BIT(31)
#define ENTRY_LARGE_EQE		BIT(29)
#define ENTRY_LARGE_CQE		BIT(30)
#define ENTRY_EQE_STRIDE	GENMASK(5, 4)	/* log2, of 32-byte units */
#define ENTRY_CQE_STRIDE	GENMASK(1, 0)
#define EQC_SYSTEM_WIDE		0x1f		/* in place of a size */
#define GROUPS_STEER_UNICAST	BIT(27)
#define KEYS_WINDOWS		BIT(31)

#define DRIVER_VERSION		"Linux," KBUILD_MODNAME ",1.0"

static u32 cx_mlx4_entry_sizes(const struct cx_caps *caps)
{
	u32 stride = ilog2(caps->cqe_size / sizeof(struct mlx4_cqe));

	if (caps->entry_pad)
		return FIELD_PREP(ENTRY_EQE_STRIDE, stride) | FIELD_PREP(ENTRY_CQE_STRIDE, stride);
	return (caps->eqe_size == 64 ? ENTRY_LARGE_EQE : 0) |
	       (caps->cqe_size == 64 ? ENTRY_LARGE_CQE : 0);
}

static void cx_mlx4_set_options(struct cx_mlx4_priv *priv, struct init_hca *in)
{
	struct cx_dev *dev = &priv->mdev.dev;
	u32 options = OPTION_CHECK_AV_PORT;

	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		options |= OPTION_BIG_ENDIAN;
	if (cx_has(dev, CX_F_IPOIB_CSUM))
		options |= OPTION_IPOIB_CSUM;
	if (priv->mdev.caps.counters)
		options |= OPTION_COUNTERS;
	in->options = cpu_to_be32(options);

	in->cache_line = FIELD_PREP(CACHE_LINE_SIZE, ilog2(cache_line_size() / 16)) |
			 CACHE_LINE_VALID;
	if (priv->fw.cable_events)
		in->events = cpu_to_be32(EVENTS_CABLE);
	in->entry_sizes = cpu_to_be32(cx_mlx4_entry_sizes(&dev->caps));
	/* A BMC that shares a port shows this as the system, its driver and a version. */
	if (priv->fw.takes_driver_version)
		strscpy(in->driver_version, DRIVER_VERSION, sizeof(in->driver_version));
	if (priv->mdev.caps.steers_by_group)
		in->log_groups |= cpu_to_be32(GROUPS_STEER_UNICAST);
	if (cx_has(dev, CX_F_MEM_WINDOW) || (priv->fw.bmme & MLX4_BMME_FLAG_TYPE_2_WIN))
		in->log_keys |= cpu_to_be32(KEYS_WINDOWS);
}

static __be64 cx_mlx4_base_and_size(const struct cx_mlx4_place *place)
{
	return cpu_to_be64(place->base | ilog2(place->entries));
}

static void cx_mlx4_set_tables(struct cx_mlx4_priv *priv, struct init_hca *in)
{
	const struct cx_mlx4_place *table = priv->layout.table;
	const struct cx_mlx4_caps *caps = &priv->mdev.caps;
	u32 log_eqs = priv->fw.system_eqs ? EQC_SYSTEM_WIDE :
					    ilog2(caps->range[CX_MLX4_EQ].end);

	in->qpc = cx_mlx4_base_and_size(&table[CX_MLX4_T_QPC]);
	in->srqc = cx_mlx4_base_and_size(&table[CX_MLX4_T_SRQC]);
	in->cqc = cx_mlx4_base_and_size(&table[CX_MLX4_T_CQC]);
	in->altc = cpu_to_be64(table[CX_MLX4_T_ALTC].base);
	in->auxc = cpu_to_be64(table[CX_MLX4_T_AUXC].base);
	in->eqc = cpu_to_be64(table[CX_MLX4_T_EQC].base | log_eqs);
	in->system_eqs = cpu_to_be32(priv->fw.system_eqs);
	in->rdmarc = cpu_to_be64(table[CX_MLX4_T_RDMARC].base |
				 ilog2(priv->mdev.dev.caps.max_reads_in));

	in->groups = cpu_to_be64(table[CX_MLX4_T_MCG].base);
	in->log_group_size = cpu_to_be32(ilog2(CX_MLX4_MCG_SIZE));
	in->log_buckets = cpu_to_be32(ilog2(caps->range[CX_MLX4_AMGM].first));
	in->log_groups = cpu_to_be32(ilog2(table[CX_MLX4_T_MCG].entries));

	in->dmpt = cpu_to_be64(table[CX_MLX4_T_DMPT].base);
	in->log_keys = cpu_to_be32(ilog2(table[CX_MLX4_T_DMPT].entries));
	in->mtt = cpu_to_be64(table[CX_MLX4_T_MTT].base);
	in->cmpt = cpu_to_be64(table[CX_MLX4_T_QP_CMPT].base);
	in->log_uars = ilog2(caps->uar_bytes) - CX_MLX4_PAGE_SHIFT;
}

int cx_mlx4_hca_start(struct cx_dev *dev)
{
	struct init_hca in = { .version = INIT_HCA_VERSION };
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	cx_mlx4_set_tables(priv, &in);
	cx_mlx4_set_options(priv, &in);
	return cx_mlx4_run(&priv->mdev, INIT_HCA, 0, CX_MLX4_IN(&in));
}

void cx_mlx4_hca_stop(struct cx_dev *dev)
{
	cx_mlx4_run_or_reset(to_cx_mlx4(dev), CLOSE_HCA, 0);
}
