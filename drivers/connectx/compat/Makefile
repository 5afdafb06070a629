# SPDX-License-Identifier: GPL-2.0
# What the preprocessor cannot find out for itself. A probe is run only for the
# object that needs it, and only once.

# $(call cx-probe,HEADER,DECLARATION,NAME) defines NAME if that compiles.
cx-probe = $(shell echo '$(2)' | $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
	$(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -DKBUILD_MODNAME='"probe"' -w \
	-include $(1) -fsyntax-only -x c - 2>/dev/null && echo -D$(3))

cx-devlink = $(eval cx-devlink := \
	$(call cx-probe,net/devlink.h,\
		void *set = devlink_set_features;,CX_HAVE_DEVLINK_FEATURES) \
	$(call cx-probe,net/devlink.h,struct devlink_port_ops ops = {};,CX_HAVE_DEVLINK_PORT_OPS) \
	$(call cx-probe,net/devlink.h,\
		void *put = devlink_info_driver_name_put;,CX_HAVE_DRIVER_NAME_PUT))$(cx-devlink)
CFLAGS_core/devlink.o = $(cx-devlink)
CFLAGS_core/devlink_port.o = $(cx-devlink)

cx-ib-device = $(eval cx-ib-device := \
	$(call cx-probe,rdma/ib_verbs.h,struct ib_mr mr = { .dmah = 0 };,CX_HAVE_DMAH) \
	$(call cx-probe,rdma/ib_verbs.h,\
		struct ib_device_ops ops = { .resize_user_cq = 0 };,CX_HAVE_RESIZE_USER_CQ))$(cx-ib-device)
CFLAGS_ib/device.o += $(cx-ib-device)
CFLAGS_ib/mlx4/device.o += $(cx-ib-device)
CFLAGS_ib/mlx5/device.o += $(cx-ib-device)

cx-counter = $(eval cx-counter := \
	$(call cx-probe,rdma/ib_verbs.h,\
		struct ib_device_ops ops = { .counter_init = 0 };,CX_HAVE_COUNTER_INIT) \
	$(call cx-probe,rdma/ib_verbs.h,int unbind(struct ib_device_ops *ops) \
		{ return ops->counter_unbind_qp(0, 1); },CX_HAVE_COUNTER_PORT))$(cx-counter)
CFLAGS_ib/mlx5/qp_counters.o = $(cx-counter)

cx-umem = $(eval cx-umem := $(call cx-probe,rdma/ib_umem.h,\
	void *get = ib_umem_get_va;,CX_HAVE_UMEM_GET_VA))$(cx-umem)
CFLAGS_ib/mem.o = $(cx-umem)
CFLAGS_ib/mr.o = $(cx-umem)
CFLAGS_ib/mlx5/devx_umem.o = $(cx-umem)

cx-workqueue = $(eval cx-workqueue := $(call cx-probe,linux/workqueue.h,\
	void *queue = &system_dfl_wq;,CX_HAVE_SYSTEM_DFL_WQ))$(cx-workqueue)
CFLAGS_ib/mlx5/mkey_cache.o += $(cx-workqueue)

cx-shrinker = $(eval cx-shrinker := $(call cx-probe,linux/mm.h,\
	void *alloc = shrinker_alloc;,CX_HAVE_SHRINKER_ALLOC))$(cx-shrinker)
CFLAGS_ib/mlx5/mkey_cache.o += $(cx-shrinker)

cx-ethtool = $(eval cx-ethtool := \
	$(call cx-probe,linux/ethtool.h,struct ethtool_fec_hist hist = {};,CX_HAVE_FEC_HIST) \
	$(call cx-probe,linux/ethtool.h,\
		struct ethtool_link_ext_stats stats = {};,CX_HAVE_LINK_EXT_STATS))$(cx-ethtool)
CFLAGS_eth/ethtool.o += $(cx-ethtool)

cx-rss = $(eval cx-rss := \
	$(call cx-probe,linux/ethtool.h,struct ethtool_rxfh_param rxfh = {};,CX_HAVE_RXFH_PARAM) \
	$(call cx-probe,linux/ethtool.h,\
		struct ethtool_ops ops = { .get_rx_ring_count = 0 };,CX_HAVE_RX_RING_COUNT))$(cx-rss)
CFLAGS_eth/ethtool.o += $(cx-rss)

cx-stat-ops = $(eval cx-stat-ops := $(call cx-probe,linux/netdevice.h,\
	struct net_device netdev = { .stat_ops = 0 };,CX_HAVE_STAT_OPS))$(cx-stat-ops)
CFLAGS_eth/stats.o = $(cx-stat-ops)

# In a variable, so that make does not split it at the comma.
cx-dim-by-pointer := void net_dim(struct dim *, const struct dim_sample *);
cx-dim = $(eval cx-dim := $(call cx-probe,linux/dim.h,$(cx-dim-by-pointer),CX_HAVE_DIM_SAMPLE_POINTER))$(cx-dim)
CFLAGS_eth/moderation.o = $(cx-dim)

cx-mm = $(eval cx-mm := $(call cx-probe,linux/mm.h,\
	void *clear = vm_flags_clear;,CX_HAVE_VM_FLAGS_CLEAR))$(cx-mm)
CFLAGS_ib/ucontext.o = $(cx-mm)

cx-ts-info = $(eval cx-ts-info := $(call cx-probe,linux/ethtool.h,\
	struct kernel_ethtool_ts_info info = {};,CX_HAVE_KERNEL_TS_INFO))$(cx-ts-info)
CFLAGS_eth/ethtool.o += $(cx-ts-info)

cx-hwtstamp = $(eval cx-hwtstamp := $(call cx-probe,linux/netdevice.h,\
	struct net_device_ops ops = { .ndo_hwtstamp_set = 0 };,CX_HAVE_NDO_HWTSTAMP))$(cx-hwtstamp)
CFLAGS_eth/netdev.o = $(cx-hwtstamp)

cx-raw-cap = $(eval cx-raw-cap := $(call cx-probe,rdma/ib_verbs.h,\
	void *has = rdma_dev_has_raw_cap;,CX_HAVE_RAW_CAP))$(cx-raw-cap)
CFLAGS_ib/wq.o = $(cx-raw-cap)
CFLAGS_ib/mlx5/devx.o = $(cx-raw-cap)
CFLAGS_ib/mlx5/matcher.o = $(cx-raw-cap)

cx-dma-buf = $(eval cx-dma-buf := $(call cx-probe,linux/dma-buf.h,\
	struct dma_buf_attach_ops ops = { .invalidate_mappings = 0 };,CX_HAVE_INVALIDATE_MAPPINGS))$(cx-dma-buf)
CFLAGS_ib/mlx5/odp_dmabuf.o = $(cx-dma-buf)

cx-eventfd = $(eval cx-eventfd := $(call cx-probe,linux/eventfd.h,\
	void add(void) { eventfd_signal(0, 1); },CX_HAVE_EVENTFD_AMOUNT))$(cx-eventfd)
CFLAGS_ib/mlx5/devx_event.o = $(cx-eventfd)
