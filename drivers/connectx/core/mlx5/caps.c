// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware has two copies of each capability page: the current values and their
 * maxima. Before INIT_HCA the driver may write a page. It writes only those
 * that it needs changed, and goes on with the old values if firmware refuses;
 * decoding then says whether they will do.
 */
#include <linux/crash_dump.h>
#include <linux/slab.h>

#include "priv.h"

#define PAGE_BYTES	sizeof(struct cx_mlx5_cap_page)
#define MESSAGE_BYTES	MLX5_ST_SZ_BYTES(query_hca_cap_out)
/* Each QP that firmware must be ready for costs host memory. */
#define LOG_QPS_WANTED	18
/* In byte 1 of roce_cap. Linux 6.1 has no name for it. */
#define QP_OOO_TRANSMIT_DEFAULT	BIT(7)
/* In a transport's first byte of the paging page. */
#define ODP_OPERATIONS		GENMASK(7, 2)
#define ODP_SRQ_RECEIVE		BIT(2)

static_assert(MLX5_ST_SZ_BYTES(set_hca_cap_in) == MESSAGE_BYTES);

static const char * const page_names[][2] = {
	[MLX5_CAP_GENERAL] = { "general_max", "general" },
	[MLX5_CAP_ETHERNET_OFFLOADS] = { "ethernet_max", "ethernet" },
	[MLX5_CAP_ODP] = { "odp_max", "odp" },
	[MLX5_CAP_ATOMIC] = { "atomic_max", "atomic" },
	[MLX5_CAP_ROCE] = { "roce_max", "roce" },
	[MLX5_CAP_FLOW_TABLE] = { "flow_table_max", "flow_table" },
	[MLX5_CAP_DEV_MEM] = { "device_memory_max", "device_memory" },
	[MLX5_CAP_GENERAL_2] = { "general_2_max", "general_2" },
};

/* Returns a query_hca_cap_out for the caller to kvfree(), or an ERR_PTR. */
void *cx_mlx5_caps_query(struct cx_mlx5_dev *mdev, enum mlx5_cap_type type, enum mlx5_cap_mode mode)
{
	u32 in[MLX5_ST_SZ_DW(query_hca_cap_in)] = {};
	void *out = kvmalloc(MESSAGE_BYTES, GFP_KERNEL);
	int err;

	if (!out)
		return ERR_PTR(-ENOMEM);
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_QUERY_HCA_CAP, type << 1 | mode);
	err = cx_mlx5_run(mdev, in, sizeof(in), out, MESSAGE_BYTES);
	if (!err)
		return out;
	kvfree(out);
	return ERR_PTR(err);
}

/* Stores a page, and returns that copy or an ERR_PTR. */
static void *cx_mlx5_caps_fetch(struct cx_dev *dev, enum mlx5_cap_type type,
				enum mlx5_cap_mode mode)
{
	void *out = cx_mlx5_caps_query(to_cx_mlx5(dev), type, mode);
	const char *name = page_names[type][mode];
	int err;

	if (IS_ERR(out))
		return out;
	err = cx_page_store(dev, name, MLX5_ADDR_OF(query_hca_cap_out, out, capability), PAGE_BYTES);
	kvfree(out);
	return err ? ERR_PTR(err) : cx_page_find(dev, name)->data;
}

static void cx_mlx5_choose_general(void *page, const void *max)
{
	u32 log_pieces = PAGE_SHIFT - MLX5_ADAPTER_PAGE_SHIFT;

	MLX5_SET(cmd_hca_cap, page, cmdif_checksum, 0);
	/* The RDMA core reads every P_Key. Nonsense stays, for decoding to refuse. */
	if (MLX5_GET(cmd_hca_cap, page, pkey_table_size) <= CX_MLX5_LARGEST_PKEY_TABLE)
		MLX5_SET(cmd_hca_cap, page, pkey_table_size, 0);

	/* A UAR is a system page, so that no two processes share one. */
	MLX5_SET(cmd_hca_cap, page, log_uar_page_sz, log_pieces);
	if (log_pieces && MLX5_GET(cmd_hca_cap, max, uar_4k))
		MLX5_SET(cmd_hca_cap, page, uar_4k, 1);
	if (MLX5_GET(cmd_hca_cap, max, cache_line_128byte))
		MLX5_SET(cmd_hca_cap, page, cache_line_128byte,
			 cache_line_size() >= 128);

	if (MLX5_GET(cmd_hca_cap, max, dct))
		MLX5_SET(cmd_hca_cap, page, dct, 1);

	/* Or firmware would wait for us to agree to each live update, and in vain. */
	MLX5_SET(cmd_hca_cap, page, pci_sync_for_fw_update_event, 0);

	if (!is_kdump_kernel())
		MLX5_SET(cmd_hca_cap, page, log_max_qp,
			 min_t(u32, MLX5_GET(cmd_hca_cap, max, log_max_qp),
			       LOG_QPS_WANTED));
}

/* Verbs return an atomic's old value in host order. Only that field is written. */
static void cx_mlx5_choose_atomic(void *page, const void *max)
{
	if (!MLX5_GET(atomic_caps, page, supported_atomic_req_8B_endianness_mode_1) ||
	    MLX5_GET(atomic_caps, page, atomic_req_8B_endianness_mode))
		return;
	memset(page, 0, PAGE_BYTES);
	MLX5_SET(atomic_caps, page, atomic_req_8B_endianness_mode, 1);
}

/* RoCE v2 spreads flows by source port, which software must be free to pick. */
static void cx_mlx5_choose_roce(void *page, const void *max)
{
	if (!MLX5_GET(roce_cap, max, sw_r_roce_src_udp_port) ||
	    MLX5_GET(roce_cap, page, sw_r_roce_src_udp_port))
		return;
	MLX5_SET(roce_cap, page, sw_r_roce_src_udp_port, 1);
	/* For adaptive routing. It changes the wire, so only where Linux's driver does. */
	((u8 *)page)[1] |= ((const u8 *)max)[1] & QP_OOO_TRANSMIT_DEFAULT;
}

/* Firmware serves faults of SRQs, XRC and DC only for a driver that says it can. */
static void cx_mlx5_choose_paging(void *page, const void *max)
{
	const u8 *offer = max;
	u8 *choice = page;

	choice[CX_MLX5_ODP_RC] |= offer[CX_MLX5_ODP_RC] & ODP_SRQ_RECEIVE;
	choice[CX_MLX5_ODP_UD] |= offer[CX_MLX5_ODP_UD] & ODP_SRQ_RECEIVE;
	choice[CX_MLX5_ODP_XRC] |= offer[CX_MLX5_ODP_XRC] & ODP_OPERATIONS;
	choice[CX_MLX5_ODP_DC] |= offer[CX_MLX5_ODP_DC] & ODP_OPERATIONS;
	choice[CX_MLX5_ODP_BY_MEMORY / 8] &= ~BIT(7);
}

/* Returns 1 if firmware took a new page, 0 if it has the old one, or an errno. */
static int cx_mlx5_caps_negotiate(struct cx_dev *dev, enum mlx5_cap_type type, const void *max,
				  void (*choose)(void *page, const void *max))
{
	const void *now = cx_mlx5_caps_fetch(dev, type, HCA_CAP_OPMOD_GET_CUR);
	void *in, *page;
	bool changed;

	if (IS_ERR(max) || IS_ERR(now))
		return PTR_ERR(IS_ERR(max) ? max : now);
	in = kvzalloc(MESSAGE_BYTES, GFP_KERNEL);
	if (!in)
		return -ENOMEM;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_SET_HCA_CAP, type << 1);
	page = memcpy(MLX5_ADDR_OF(set_hca_cap_in, in, capability), now, PAGE_BYTES);
	choose(page, max);
	changed = memcmp(page, now, PAGE_BYTES) &&
		  !cx_mlx5_command(to_cx_mlx5(dev), in, MESSAGE_BYTES);
	kvfree(in);
	return changed;
}

/* For the pages that INIT_HCA leaves alone, and so are not read again. */
static int cx_mlx5_caps_settle(struct cx_dev *dev, enum mlx5_cap_type type, const void *max,
			       void (*choose)(void *page, const void *max))
{
	int ret = cx_mlx5_caps_negotiate(dev, type, max, choose);

	if (ret <= 0)
		return ret;
	return PTR_ERR_OR_ZERO(cx_mlx5_caps_fetch(dev, type, HCA_CAP_OPMOD_GET_CUR));
}

int cx_mlx5_caps_choose(struct cx_dev *dev)
{
	const void *general;
	int ret;

	ret = cx_mlx5_caps_negotiate(dev, MLX5_CAP_GENERAL,
				     cx_mlx5_caps_fetch(dev, MLX5_CAP_GENERAL,
							HCA_CAP_OPMOD_GET_MAX),
				     cx_mlx5_choose_general);
	if (ret < 0)
		return ret;

	general = cx_page_find(dev, "general")->data;
	ret = 0;
	if (MLX5_GET(cmd_hca_cap, general, atomic))
		ret = cx_mlx5_caps_settle(dev, MLX5_CAP_ATOMIC, NULL, cx_mlx5_choose_atomic);
	if (!ret && IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING) &&
	    MLX5_GET(cmd_hca_cap, general, pg))
		ret = cx_mlx5_caps_settle(dev, MLX5_CAP_ODP,
					  cx_mlx5_caps_fetch(dev, MLX5_CAP_ODP,
							     HCA_CAP_OPMOD_GET_MAX),
					  cx_mlx5_choose_paging);
	if (!ret && MLX5_GET(cmd_hca_cap, general, roce))
		ret = cx_mlx5_caps_settle(dev, MLX5_CAP_ROCE,
					  cx_mlx5_caps_fetch(dev, MLX5_CAP_ROCE,
							     HCA_CAP_OPMOD_GET_MAX),
					  cx_mlx5_choose_roce);
	return ret;
}

static int cx_mlx5_fetch_adapter(struct cx_dev *dev)
{
	u32 out[MLX5_ST_SZ_DW(query_adapter_out)];
	int err;

	err = cx_mlx5_query(to_cx_mlx5(dev), MLX5_CMD_OP_QUERY_ADAPTER, out, sizeof(out));
	if (err)
		return err;
	return cx_page_store(dev, "adapter",
			     MLX5_ADDR_OF(query_adapter_out, out, query_adapter_struct),
			     MLX5_ST_SZ_BYTES(query_adapter_param_block));
}

static int cx_mlx5_fetch_ethernet(struct cx_dev *dev)
{
	const void *general = cx_page_find(dev, "general")->data;
	const void *page;

	if (MLX5_GET(cmd_hca_cap, general, port_type) != MLX5_CAP_PORT_TYPE_ETH ||
	    !MLX5_GET(cmd_hca_cap, general, eth_net_offloads))
		return 0;
	page = cx_mlx5_caps_fetch(dev, MLX5_CAP_ETHERNET_OFFLOADS, HCA_CAP_OPMOD_GET_CUR);
	if (!IS_ERR(page) && MLX5_GET(cmd_hca_cap, general, nic_flow_table))
		page = cx_mlx5_caps_fetch(dev, MLX5_CAP_FLOW_TABLE, HCA_CAP_OPMOD_GET_CUR);
	return PTR_ERR_OR_ZERO(page);
}

/* Only InfiniBand needs it, to learn whether a port's planes are real. */
static int cx_mlx5_fetch_general_2(struct cx_dev *dev)
{
	const void *general = cx_page_find(dev, "general")->data;

	if (MLX5_GET(cmd_hca_cap, general, port_type) != MLX5_CAP_PORT_TYPE_IB ||
	    !MLX5_GET(cmd_hca_cap, general, hca_cap_2))
		return 0;
	return PTR_ERR_OR_ZERO(cx_mlx5_caps_fetch(dev, MLX5_CAP_GENERAL_2, HCA_CAP_OPMOD_GET_CUR));
}

static int cx_mlx5_fetch_device_memory(struct cx_dev *dev)
{
	if (!MLX5_GET(cmd_hca_cap, cx_page_find(dev, "general")->data, device_memory))
		return 0;
	return PTR_ERR_OR_ZERO(cx_mlx5_caps_fetch(dev, MLX5_CAP_DEV_MEM, HCA_CAP_OPMOD_GET_CUR));
}

int cx_mlx5_caps_read(struct cx_dev *dev)
{
	int err;

	err = PTR_ERR_OR_ZERO(cx_mlx5_caps_fetch(dev, MLX5_CAP_GENERAL, HCA_CAP_OPMOD_GET_CUR));
	if (err)
		return err;
	err = cx_mlx5_fetch_general_2(dev);
	if (err)
		return err;
	err = cx_mlx5_fetch_ethernet(dev);
	if (err)
		return err;
	err = cx_mlx5_fetch_device_memory(dev);
	if (err)
		return err;
	err = cx_mlx5_fetch_adapter(dev);
	if (err)
		return err;
	return cx_decode_caps(dev);
}
