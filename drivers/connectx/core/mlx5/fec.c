// SPDX-License-Identifier: GPL-2.0
/* Forward error correction. The card has a choice for each kind of link, and all get the same. */
#include <linux/ethtool.h>

#include <connectx/mlx5/port.h>

#include "priv.h"

/* The PPLM register, of which older kernels' headers have only the start. */
struct pplm {
	u8 reserved0;
	u8 local_port;
	u8 reserved1[10];
	__be32 active;
	__be32 offered_25g, chosen_25g;		/* four bits for each of five speeds */
	__be16 offered_50g[4], chosen_50g[4];	/* named for the speed of a lane */
	__be16 offered_100g[4];
	u8 reserved2[20];
	__be16 chosen_100g[4];
	u8 reserved3[4];
};

#define ACTIVE		GENMASK(23, 0)
#define SLOW_LINKS	5
#define SLOW_BITS	4

static const struct {
	u16 bits;
	u16 fec;
} encodings[] = {
	{ BIT(0), ETHTOOL_FEC_OFF },
	{ BIT(1), ETHTOOL_FEC_BASER },
	{ BIT(2) | BIT(7), ETHTOOL_FEC_RS },	/* RS(528,514), and RS(544,514) for fast lanes */
	{ BIT(9), ETHTOOL_FEC_LLRS },
};

static u32 cx_mlx5_fec_names(u32 bits)
{
	u32 fec = 0;

	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
		fec |= bits & encodings[i].bits ? encodings[i].fec : 0;
	return fec;
}

static int cx_mlx5_pplm_read(struct cx_mlx5_dev *mdev, const struct cx_port *port, u32 features,
			     struct pplm *pplm)
{
	int err;

	if (!(features & CX_MLX5_PORT_FEC))
		return -EOPNOTSUPP;
	*pplm = (struct pplm) { .local_port = port->number };
	err = cx_mlx5_reg_read(mdev, MLX5_REG_PPLM, pplm, sizeof(*pplm));
	pplm->local_port = port->number;
	return err;
}

/* Of the five slower links, or of four faster ones: all their bits together. */
static u32 cx_mlx5_fec_of_slow(__be32 links)
{
	u32 bits = 0;

	for (int i = 0; i < SLOW_LINKS; i++)
		bits |= be32_to_cpu(links) >> i * SLOW_BITS & GENMASK(SLOW_BITS - 1, 0);
	return bits;
}

static u32 cx_mlx5_fec_of_fast(const __be16 links[4], bool present)
{
	return present ? be16_to_cpu(links[0] | links[1] | links[2] | links[3]) : 0;
}

#define ALL_LINKS(pplm, which, features) cx_mlx5_fec_names(					\
	cx_mlx5_fec_of_slow((pplm)->which##_25g) |						\
	cx_mlx5_fec_of_fast((pplm)->which##_50g, (features) & CX_MLX5_PORT_FEC_50G_LANES) |	\
	cx_mlx5_fec_of_fast((pplm)->which##_100g, (features) & CX_MLX5_PORT_FEC_100G_LANES))

/**
 * cx_mlx5_fec_query() - read how a link corrects errors
 * @mdev: the function
 * @port: the port
 * @features: from cx_mlx5_port_features()
 * @fec: takes it
 */
int cx_mlx5_fec_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, u32 features,
		      struct cx_mlx5_fec *fec)
{
	struct pplm pplm;
	int err = cx_mlx5_pplm_read(mdev, port, features, &pplm);

	if (err)
		return err;
	fec->supported = ALL_LINKS(&pplm, offered, features);
	fec->chosen = ALL_LINKS(&pplm, chosen, features) ?: ETHTOOL_FEC_AUTO;
	fec->active = cx_mlx5_fec_names(be32_to_cpu(pplm.active) & ACTIVE);
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_fec_query);

/* Returns the one bit of @offered that is this encoding, or 0, which leaves it to firmware. */
static u16 cx_mlx5_fec_choose(u16 offered, u32 fec)
{
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
		if (encodings[i].fec == fec && offered & encodings[i].bits)
			return BIT(__fls(offered & encodings[i].bits));
	return 0;
}

static void cx_mlx5_fec_choose_fast(const __be16 offered[4], __be16 chosen[4], u32 fec)
{
	for (int i = 0; i < 4; i++)
		chosen[i] = cpu_to_be16(cx_mlx5_fec_choose(be16_to_cpu(offered[i]), fec));
}

/**
 * cx_mlx5_fec_set() - choose an encoding for every speed that has it, once the link next comes up
 * @mdev: the function
 * @port: the port
 * @features: from cx_mlx5_port_features()
 * @fec: one of ETHTOOL_FEC_*
 */
int cx_mlx5_fec_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u32 features, u32 fec)
{
	struct pplm pplm;
	u32 slow;
	int err;

	err = cx_mlx5_pplm_read(mdev, port, features, &pplm);
	if (err)
		return err;
	if (fec != ETHTOOL_FEC_AUTO && !(ALL_LINKS(&pplm, offered, features) & fec))
		return -EOPNOTSUPP;

	slow = be32_to_cpu(pplm.chosen_25g) & ~GENMASK(SLOW_LINKS * SLOW_BITS - 1, 0);
	for (int at = 0; at < SLOW_LINKS * SLOW_BITS; at += SLOW_BITS)
		slow |= cx_mlx5_fec_choose(be32_to_cpu(pplm.offered_25g) >> at &
					   GENMASK(SLOW_BITS - 1, 0), fec) << at;
	pplm.chosen_25g = cpu_to_be32(slow);
	if (features & CX_MLX5_PORT_FEC_50G_LANES)
		cx_mlx5_fec_choose_fast(pplm.offered_50g, pplm.chosen_50g, fec);
	if (features & CX_MLX5_PORT_FEC_100G_LANES)
		cx_mlx5_fec_choose_fast(pplm.offered_100g, pplm.chosen_100g, fec);
	return cx_mlx5_reg_write(mdev, MLX5_REG_PPLM, &pplm, sizeof(pplm));
}
EXPORT_SYMBOL_GPL(cx_mlx5_fec_set);
