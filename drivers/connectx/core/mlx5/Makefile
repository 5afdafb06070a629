# SPDX-License-Identifier: GPL-2.0

# Bring-up, firmware's requests and health.
connectx_core-y += $(addprefix core/mlx5/, caps.o clock.o cmd.o decode.o eq.o \
	event.o health.o hwmon.o main.o pages.o port_pages.o reset.o vsc.o)
connectx_core-y += $(addprefix core/mlx5/, memic.o paging.o)
# Typed commands.
connectx_core-y += $(addprefix core/mlx5/, buffer.o chain.o counters.o cq.o dct.o \
	fec.o flow.o link.o mkey.o object.o port.o qos.o qp.o register.o rule.o srq.o \
	steering.o table.o tir.o uar.o vport.o wq.o)
# Commands that processes write.
connectx_core-y += $(addprefix core/mlx5/, devx.o devx_rules.o)
# Virtual functions, and the switch between them.
connectx_core-y += $(addprefix core/mlx5/, acl.o eswitch.o fdb.o sriov.o \
	vf_ethernet.o vf_rate.o)
