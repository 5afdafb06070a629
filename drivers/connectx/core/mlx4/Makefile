# SPDX-License-Identifier: GPL-2.0

# Bring-up, firmware's requests and health.
connectx_core-y += $(addprefix core/mlx4/, area.o clock.o cmd.o decode.o eq.o event.o \
	hca.o health.o icm.o intx.o layout.o main.o op_req.o port_pages.o reset.o)
# Typed commands.
connectx_core-y += $(addprefix core/mlx4/, counters.o cq.o l2.o link.o mcg.o \
	modes.o mpt.o mtt.o ops.o port.o qos.o qp.o resource.o srq.o steering.o)
# As a virtual function.
connectx_core-y += $(addprefix core/mlx4/, vf_channel.o vf_decode.o vf_main.o vf_resource.o)
# Serving virtual functions.
connectx_core-y += $(addprefix core/mlx4/, pf_channel.o pf_commands.o pf_contexts.o pf_main.o \
	pf_objects.o pf_port.o pf_qp.o pf_query.o pf_steering.o port_map.o)
