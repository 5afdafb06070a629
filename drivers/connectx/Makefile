# SPDX-License-Identifier: GPL-2.0

# Outside the kernel tree there is no Kconfig. To leave a family out, build
# with CONFIG_CONNECTX_MLX4=n or CONFIG_CONNECTX_MLX5=n.
ifneq ($(KBUILD_EXTMOD),)
CONFIG_CONNECTX ?= m
CONFIG_CONNECTX_INFINIBAND ?= m
CONFIG_CONNECTX_ETHERNET ?= m
CONFIG_CONNECTX_MLX4 ?= y
CONFIG_CONNECTX_MLX5 ?= y
ccflags-y += -I$(src)/../../include
# Only the tables that name the families may ask which were built.
built-$(CONFIG_CONNECTX_MLX4) += -DCONFIG_CONNECTX_MLX4=1
built-$(CONFIG_CONNECTX_MLX5) += -DCONFIG_CONNECTX_MLX5=1
CFLAGS_core/identity.o := $(built-y)
CFLAGS_ib/device.o = $(built-y)
CFLAGS_eth/main.o := $(built-y)
endif
ccflags-y += -I$(src) -idirafter $(src)/compat/include

obj-$(CONFIG_CONNECTX) += connectx_core.o
connectx_core-y := $(addprefix core/, caps.o changes.o clients.o clock.o \
	command.o comp_eq.o debugfs.o decode.o device.o devlink.o devlink_port.o \
	dma.o eq.o event.o function.o health.o identity.o link.o listener.o \
	num_vfs.o pci.o port_type.o reporter.o service.o sriov.o state.o unload.o)

obj-$(CONFIG_CONNECTX_INFINIBAND) += connectx_ib.o
connectx_ib-y := $(addprefix ib/, ah.o attrs.o cq.o device.o flush.o mad.o \
	mem.o mr.o multicast.o pd.o port.o qp.o quiesce.o recv.o srq.o sysfs.o \
	ucontext.o vf.o wq.o)

obj-$(CONFIG_CONNECTX_ETHERNET) += connectx_eth.o
connectx_eth-y := $(addprefix eth/, channel.o config.o ethtool.o ethtool_link.o \
	ethtool_queues.o ethtool_stats.o filter.o main.o moderation.o netdev.o queue.o \
	rx.o settings.o stamps.o stats.o tx.o vf.o)
connectx_eth-$(CONFIG_DCB) += eth/dcb.o

obj-$(CONFIG_CONNECTX_KUNIT_TEST) += tests/

include $(src)/compat/Makefile

# Each family adds its own objects to the modules.
families-$(CONFIG_CONNECTX_MLX4) += mlx4
families-$(CONFIG_CONNECTX_MLX5) += mlx5
include $(foreach part,core ib eth,$(families-y:%=$(src)/$(part)/%/Makefile))
