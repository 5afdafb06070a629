// SPDX-License-Identifier: GPL-2.0
/*
 * Where each context table lies in ICM, the card's virtual address space. This
 * is arithmetic only. But for the groups', a table's size costs next to nothing
 * until it is used, so no size needs tuning.
 */
#include <linux/log2.h>

#include "priv.h"

/* One table holds the keys to all rings, in a quarter for each kind of queue. */
#define CMPT_QUARTERS		4
#define CMPT_QUARTER_ENTRIES	BIT_ULL(24)
/* Firmware that does not say how many event queues the chip has uses these. */
#define DEFAULT_SYSTEM_EQS	MLX4_MAX_EQ_NUM
#define LEAST_MTTS		SZ_1M
#define MOST_SHARED_MTTS	BIT_ULL(31)

/* The kind of object that has an entry in each table under its own number. */
static const u8 kind_of[CX_MLX4_TABLES] = {
	[CX_MLX4_T_QP_CMPT] = CX_MLX4_QP,
	[CX_MLX4_T_SRQ_CMPT] = CX_MLX4_SRQ,
	[CX_MLX4_T_CQ_CMPT] = CX_MLX4_CQ,
	[CX_MLX4_T_EQ_CMPT] = CX_MLX4_EQ,
	[CX_MLX4_T_EQC] = CX_MLX4_EQ,
	[CX_MLX4_T_MTT] = CX_MLX4_KINDS,
	[CX_MLX4_T_DMPT] = CX_MLX4_MPT,
	[CX_MLX4_T_QPC] = CX_MLX4_QP,
	[CX_MLX4_T_AUXC] = CX_MLX4_QP,
	[CX_MLX4_T_ALTC] = CX_MLX4_QP,
	[CX_MLX4_T_RDMARC] = CX_MLX4_QP,
	[CX_MLX4_T_CQC] = CX_MLX4_CQ,
	[CX_MLX4_T_SRQC] = CX_MLX4_SRQ,
	[CX_MLX4_T_MCG] = CX_MLX4_AMGM,
};

/*
 * Enough to register all of memory twice, in single pages. Virtual functions get as
 * many again, within the size that their drivers know from Linux's own.
 */
static u64 cx_mlx4_mtt_entries(struct cx_mlx4_priv *priv, u64 ram_pages)
{
	u64 wanted = max_t(u64, 2 * ram_pages + priv->fw.reserved_mtts, LEAST_MTTS);

	if (cx_mlx4_has_vfs(&priv->mdev.dev))
		wanted = min_t(u64, 2 * wanted, MOST_SHARED_MTTS);
	return min(BIT_ULL(fls64(wanted - 1)), priv->fw.max_mtts);
}

static void cx_mlx4_size_table(struct cx_mlx4_priv *priv, enum cx_mlx4_table_id id, u64 ram_pages)
{
	struct cx_mlx4_place *place = &priv->layout.table[id];
	const struct cx_mlx4_fw *fw = &priv->fw;
	enum cx_mlx4_kind kind = kind_of[id];

	if (id == CX_MLX4_T_MTT) {
		place->entries = cx_mlx4_mtt_entries(priv, ram_pages);
		place->resident = fw->reserved_mtts;
		priv->layout.vf_mtts = cx_mlx4_has_vfs(&priv->mdev.dev) ? place->entries / 2 : 0;
	} else if (kind == CX_MLX4_EQ) {
		/* These hold the queues of the whole chip, not just ours. */
		place->entries = roundup_pow_of_two(fw->system_eqs ?: DEFAULT_SYSTEM_EQS);
		place->resident = place->entries;
	} else if (kind == CX_MLX4_AMGM) {
		/* No firmware is known to start with a part of this table missing. */
		place->entries = priv->mdev.caps.range[kind].end;
		place->resident = place->entries;
	} else {
		place->entries = priv->mdev.caps.range[kind].end;
		place->resident = priv->mdev.caps.range[kind].first;
	}

	place->entry_size = fw->entry_size[id];
	if (id == CX_MLX4_T_RDMARC)
		place->entry_size *= priv->mdev.dev.caps.max_reads_in;
	place->size = max_t(u64, place->entries * place->entry_size, PAGE_SIZE);
}

/*
 * ConnectX-2 needs each table aligned to its own size. All sizes are powers of
 * two, so laying them out from the largest down does that, and leaves no gap.
 */
static void cx_mlx4_place_tables(struct cx_mlx4_layout *layout)
{
	u64 quarter = CMPT_QUARTER_ENTRIES * layout->table[CX_MLX4_T_QP_CMPT].entry_size;
	unsigned int id;
	u64 size;

	layout->size = 0;
	for (size = BIT_ULL(63); size; size /= 2) {
		for (id = 0; id < CX_MLX4_TABLES; id++) {
			bool cmpt = id < CMPT_QUARTERS;

			if (size != (cmpt ? CMPT_QUARTERS * quarter : layout->table[id].size))
				continue;
			layout->table[id].base = layout->size;
			layout->size += cmpt ? quarter : size;
		}
	}
}

/* Fills in the layout from decoded capabilities, for a host of @ram_pages. */
int cx_mlx4_plan(struct cx_dev *dev, u64 ram_pages)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	unsigned int id;

	for (id = 0; id < CX_MLX4_TABLES; id++) {
		cx_mlx4_size_table(priv, id, ram_pages);
		if (kind_of[id] < CX_MLX4_KINDS)
			priv->layout.tables_of[kind_of[id]] |= BIT(id);
	}
	cx_mlx4_place_tables(&priv->layout);

	if (priv->layout.size > priv->fw.max_icm)
		return cx_refuse(dev, "max_icm_size is %llu, and the tables need %llu bytes",
				 priv->fw.max_icm, priv->layout.size);
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(cx_mlx4_plan);
