# SPDX-License-Identifier: GPL-2.0

connectx_ib-y += $(addprefix ib/mlx5/, ah.o blueflame.o counters.o cq.o \
	device.o flow.o gsi.o internal_qp.o matcher.o mkey_cache.o mr.o poll.o port.o \
	qp.o qp_context.o qp_counters.o raw_qp.o raw_queue.o roce.o spare.o srq.o \
	sysfs.o ucontext.o umr.o wq.o wr.o)
connectx_ib-y += $(addprefix ib/mlx5/, dc.o dm.o odp_wqe.o sig.o sig_wr.o)
connectx_ib-y += $(addprefix ib/mlx5/, claim.o devx.o devx_event.o devx_object.o devx_umem.o pd.o)
connectx_ib-$(CONFIG_INFINIBAND_ON_DEMAND_PAGING) += $(addprefix ib/mlx5/, odp.o \
	odp_advice.o odp_dmabuf.o odp_fault.o odp_implicit.o odp_mirror.o)
