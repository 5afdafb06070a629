// SPDX-License-Identifier: GPL-2.0

#include "doctor/advertised.h"

#define FLAG(name, key, flag, ...) \
	{ name, "caps." key, PRESENT, DEVICE_CAP_FLAGS, .unit = IBV_DEVICE_##flag, __VA_ARGS__ }
#define FEATURE(name, key, attribute)	{ name, "caps." key, PRESENT, attribute }

#define SPARE_CQE	"one entry is kept free"
#define SPARE_SRQ_WR	"one entry ends the free list"
#define SRQ_LINK	"an entry starts with its link to the next"
#define EIGHT_BITS	"verbs have eight bits for it"
#define SEVEN_BITS	"contexts have seven bits for an index"
#define HOST_TABLE(size) \
	"the table is in host memory: up to " size " entries, less those reserved"

static const struct capability mlx4[] = {
	{ "ports", "caps.num_ports", AS_IT_IS, PHYS_PORT_CNT },
	{ "max_qp", "caps.log_max_qp", POWER, MAX_QP, HOST_TABLE("2^18") },
	{ "max_qp_wr", "caps.log_max_qp_sz", POWER, MAX_QP_WR,
	  "the card reads ahead, so some entries stay unused" },
	{ "max_sge", "caps.max_sg_sq", AS_IT_IS, MAX_SGE,
	  "one limit serves both queues, and must fit their entries" },
	{ "max_cq", "caps.log_max_cq", POWER, MAX_CQ, HOST_TABLE("2^16") },
	{ "max_cqe", "caps.log_max_cq_sz", POWER, MAX_CQE, SPARE_CQE },
	{ "max_mr", "caps.log_max_mpt", POWER, MAX_MR, HOST_TABLE("2^19") },
	{ "max_pd", "caps.log_max_pd", POWER, MAX_PD,
	  "the driver has up to 2^15 numbers, less those reserved" },
	{ "max_qp_rd_atom", "caps.log_max_ra_res_qp", POWER, MAX_QP_RD_ATOM,
	  "each takes host memory for every QP, so there is room for 16" },
	{ "max_qp_init_rd_atom", "caps.log_max_ra_req_qp", POWER, MAX_QP_INIT_RD_ATOM, EIGHT_BITS },
	{ "max_mcast_grp", "caps.log_max_mcg", POWER, MAX_MCAST_GRP, HOST_TABLE("2^13") },
	{ "max_mcast_qp_attach", "caps.log_max_qp_mcg", POWER, MAX_MCAST_QP_ATTACH,
	  "a group's entry in host memory holds 248" },
	{ "max_srq", "caps.log_max_srq", POWER, MAX_SRQ, HOST_TABLE("2^16") },
	{ "max_srq_wr", "caps.log_max_srq_sz", POWER, MAX_SRQ_WR, SPARE_SRQ_WR },
	{ "max_srq_sge", "caps.max_sg_rq", AS_IT_IS, MAX_SRQ_SGE, SRQ_LINK },
	{ "local_ca_ack_delay", "caps.local_ca_ack_delay", AS_IT_IS, LOCAL_CA_ACK_DELAY },
	{ "min_page_size", "caps.log_pg_sz", SMALLEST, PAGE_SIZE_CAP },
	{ "max_msg_sz", "caps.log_max_msg", POWER, MAX_MSG_SZ },
	{ "gid_tbl_len", "port.log_max_gids", POWER, GID_TBL_LEN, SEVEN_BITS },
	{ "pkey_tbl_len", "port.log_max_pkeys", POWER, PKEY_TBL_LEN, SEVEN_BITS, 0, INFINIBAND },
	{ "roce", "caps.roce", PRESENT, GID_TBL_LEN, .link = ETHERNET },

	FEATURE("atomics", "atomic", ATOMIC_CAP),
	FEATURE("srq", "srq", MAX_SRQ),
	FEATURE("multicast", "ud_multicast", MAX_MCAST_GRP),
	FLAG("xrc", "xrc", XRC),
	FLAG("path_migration", "apm", AUTO_PATH_MIG, .why = "it needs an InfiniBand port"),
	FLAG("memory_windows", "memory_windows", MEM_WINDOW),
	FLAG("fast_registration", "fast_register", MEM_MGT_EXTENSIONS,
	     .why = "it needs local and remote invalidation too"),
	FLAG("bad_pkey_counter", "pkv", BAD_PKEY_CNTR),
	FLAG("bad_qkey_counter", "qkv", BAD_QKEY_CNTR),
	FLAG("av_port_check", "av_port_check", UD_AV_PORT_ENFORCE),
	FLAG("ipoib_checksum", "ipoib_checksum", UD_IP_CSUM),
	FLAG("flow_steering", "flow_steering", MANAGED_FLOW_STEERING),
	FEATURE("completion_timestamps", "timestamps", TIMESTAMP_MASK),
	FEATURE("receive_side_scaling", "log_max_rss_table", MAX_RSS_TABLES),
	{}
};

static const struct capability mlx5[] = {
	{ "ports", "caps.num_ports", AS_IT_IS, PHYS_PORT_CNT },
	{ "max_qp", "caps.log_max_qp", POWER, MAX_QP,
	  "each takes host memory, so the driver asks for up to 2^18" },
	{ "max_qp_wr", "caps.log_max_qp_sz", POWER, MAX_QP_WR,
	  "firmware counts 64-byte blocks, and a request may take four" },
	{ "max_sge", "caps.max_wqe_sz_sq", SEGMENTS, MAX_SGE,
	  "a request has headers, and an RDMA read must fit 512 bytes" },
	{ "max_cq", "caps.log_max_cq", POWER, MAX_CQ },
	{ "max_cqe", "caps.log_max_cq_sz", POWER, MAX_CQE, SPARE_CQE },
	{ "max_mr", "caps.log_max_mkey", POWER, MAX_MR },
	{ "max_pd", "caps.log_max_pd", POWER, MAX_PD },
	{ "max_qp_rd_atom", "caps.log_max_ra_req_qp", POWER, MAX_QP_RD_ATOM, EIGHT_BITS },
	{ "max_qp_init_rd_atom", "caps.log_max_ra_res_qp", POWER, MAX_QP_INIT_RD_ATOM, EIGHT_BITS },
	{ "max_mcast_grp", "caps.log_max_mcg", POWER, MAX_MCAST_GRP,
	  "firmware lets no QP join a group" },
	{ "max_mcast_qp_attach", "caps.max_qp_mcg", AS_IT_IS, MAX_MCAST_QP_ATTACH },
	{ "max_srq", "caps.log_max_srq", POWER, MAX_SRQ },
	{ "max_srq_wr", "caps.log_max_srq_sz", POWER, MAX_SRQ_WR, SPARE_SRQ_WR },
	{ "max_srq_sge", "caps.max_wqe_sz_rq", SEGMENTS, MAX_SRQ_SGE, SRQ_LINK },
	{ "local_ca_ack_delay", "caps.local_ca_ack_delay", AS_IT_IS, LOCAL_CA_ACK_DELAY },
	{ "min_page_size", "caps.log_pg_sz", SMALLEST, PAGE_SIZE_CAP },
	{ "max_msg_sz", "caps.log_max_msg", POWER, MAX_MSG_SZ },
	{ "gid_tbl_len", "caps.gid_table_size", POWER, GID_TBL_LEN,
	  "the port's own PortInfo decides", 8, INFINIBAND },
	{ "gid_tbl_len", "caps.roce.roce_address_table_size", AS_IT_IS, GID_TBL_LEN,
	  "a path has eight bits for an index", 0, ETHERNET },
	{ "pkey_tbl_len", "caps.pkey_table_size", POWER, PKEY_TBL_LEN,
	  "the RDMA core reads every P_Key, so the driver asks for 128", 128, INFINIBAND },
	{ "roce", "caps.roce", PRESENT, GID_TBL_LEN, .link = ETHERNET },

	{ "atomics", "caps.atomic", PRESENT, ATOMIC_CAP,
	  "verbs need both operations on 8 bytes, answered in the host's byte order" },
	FLAG("xrc", "xrc", XRC),
	FLAG("path_migration", "apm", AUTO_PATH_MIG),
	FLAG("memory_windows", "imaicl", MEM_WINDOW),
	{ "fast_registration", "caps.umr_modify_entity_size_disabled", ABSENT, DEVICE_CAP_FLAGS,
	  .unit = IBV_DEVICE_MEM_MGT_EXTENSIONS },
	FLAG("bad_pkey_counter", "pkv", BAD_PKEY_CNTR),
	FLAG("bad_qkey_counter", "qkv", BAD_QKEY_CNTR),
	FEATURE("cq_moderation", "cq_moderation", MAX_CQ_PERIOD),
	FLAG("ipoib_checksum", "ipoib_basic_offloads", UD_IP_CSUM),
	FEATURE("completion_timestamps", "device_frequency_khz", TIMESTAMP_MASK),
	FEATURE("raw_packet_queues", "eth_net_offloads", MAX_WQS),
	{ "on_demand_paging", "caps.pg", PRESENT, ODP_CAPS,
	  "it needs fast registration, and a kernel with CONFIG_INFINIBAND_ON_DEMAND_PAGING" },
	{ "device_memory", "caps.device_memory", PRESENT, MAX_DM_SIZE,
	  "firmware offers this function no whole page of it" },
	FEATURE("tag_matching", "tag_matching", MAX_NUM_TAGS),
	{ "dc_transport", "caps.dct", PRESENT, MAKES_DCI, "a DC initiator could not be made" },
	{ "signature_offload", "caps.sho", PRESENT, SIGNATURES, "it needs fast registration" },
	FEATURE("cqe_compression", "cqe_compression", NO_ATTRIBUTE),
	{ "devx", "caps.log_max_uctx", PRESENT, GRANTS_DEVX, "no user context was granted" },
	{}
};

const struct capability *const family_capabilities[] = { [MLX4] = mlx4, [MLX5] = mlx5 };
