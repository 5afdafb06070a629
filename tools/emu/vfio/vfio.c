// SPDX-License-Identifier: GPL-2.0
/* What each vfio-user command does to a card. Payloads are in the host's byte order. */

#include <errno.h>
#include <linux/vfio.h>
#include <unistd.h>

#include "core/card.h"
#include "pci/dma.h"
#include "vfio/vfio.h"

#define MAX_BAR_ACCESS 8

enum vfio_command {
	VERSION = 1,
	DMA_MAP,
	DMA_UNMAP,
	GET_DEVICE_INFO,
	GET_REGION_INFO,
	GET_IRQ_INFO = 7,
	SET_IRQS,
	REGION_READ,
	REGION_WRITE,
	DEVICE_RESET = 13,
	REGION_WRITE_MULTI = 15,
};

struct version {
	u16 major;
	u16 minor;
};

struct device_info {
	u32 argsz;
	u32 flags;
	u32 regions;
	u32 irqs;
};

struct access {
	u64 offset;
	u32 region;
	u32 size;
};

/* The fixed part of each request, copied out so that it is aligned. */
union arguments {
	struct version version;
	struct vfio_iommu_type1_dma_map map;
	struct vfio_iommu_type1_dma_unmap unmap;
	struct device_info device;
	struct vfio_region_info region;
	struct vfio_irq_info irq;
	struct vfio_irq_set irq_set;
	struct access access;
	u64 write_count;
};

/* These return 0 or a negative errno. @request holds what follows the fixed part. */
typedef int serve_fn(struct card *card, union arguments *arguments, struct vfio_request *request);

static int reply(struct vfio_request *request, const void *data, size_t size)
{
	memcpy(request->reply + request->reply_size, data, size);
	request->reply_size += size;
	return 0;
}

static int pop_fd(struct vfio_request *request)
{
	return g_queue_is_empty(request->fds) ? -1 : GPOINTER_TO_INT(g_queue_pop_head(request->fds));
}

static int serve_version(struct card *card, union arguments *arguments,
			 struct vfio_request *request)
{
	g_autofree char *capabilities = NULL;

	if (arguments->version.major)
		return -EOPNOTSUPP;

	capabilities = g_strdup_printf("{\"capabilities\":{\"%s\":%d,\"%s\":%d,\"%s\":true}}",
				       "max_msg_fds", VFIO_MAX_FDS,
				       "max_data_xfer_size", VFIO_MAX_TRANSFER, "write_multiple");
	reply(request, &(struct version){}, sizeof(struct version));
	return reply(request, capabilities, strlen(capabilities) + 1);
}

static int serve_dma_map(struct card *card, union arguments *arguments,
			 struct vfio_request *request)
{
	const struct vfio_iommu_type1_dma_map *map = &arguments->map;
	int fd = pop_fd(request);
	int error;

	/* ROM and video memory come without a file, and stay out of reach. */
	if (fd < 0)
		return 0;

	error = dma_map(card, map->iova, map->size, fd, map->vaddr,
			map->flags & VFIO_DMA_MAP_FLAG_WRITE);
	close(fd);
	return error;
}

static int serve_dma_unmap(struct card *card, union arguments *arguments,
			   struct vfio_request *request)
{
	reply(request, &arguments->unmap, sizeof(arguments->unmap));
	if (!(arguments->unmap.flags & VFIO_DMA_UNMAP_FLAG_ALL))
		return dma_unmap(card, arguments->unmap.iova, arguments->unmap.size);

	dma_unmap_all(card);
	return 0;
}

static int serve_device_info(struct card *card, union arguments *arguments,
			     struct vfio_request *request)
{
	struct device_info info = {
		.argsz = sizeof(info),
		.flags = VFIO_DEVICE_FLAGS_PCI | VFIO_DEVICE_FLAGS_RESET,
		.regions = VFIO_PCI_NUM_REGIONS,
		.irqs = VFIO_PCI_NUM_IRQS,
	};

	return reply(request, &info, sizeof(info));
}

static u64 region_size(const struct card *card, u32 region)
{
	return region == VFIO_PCI_CONFIG_REGION_INDEX ? PCI_CONFIG_SIZE : pci_bar_size(card, region);
}

static int serve_region_info(struct card *card, union arguments *arguments,
			     struct vfio_request *request)
{
	struct vfio_region_info info = {
		.argsz = sizeof(info),
		.index = arguments->region.index,
		.size = region_size(card, arguments->region.index),
	};

	if (info.size)
		info.flags = VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE;
	return reply(request, &info, sizeof(info));
}

static unsigned int irq_count(const struct card *card, u32 index)
{
	if (index == VFIO_PCI_INTX_IRQ_INDEX)
		return !pci_is_virtual(card);
	if (index == VFIO_PCI_MSIX_IRQ_INDEX)
		return pci_msix_vectors(card);

	/* QEMU warns of a card that has no error interrupt. It is never raised. */
	return index == VFIO_PCI_ERR_IRQ_INDEX;
}

static int serve_irq_info(struct card *card, union arguments *arguments,
			  struct vfio_request *request)
{
	struct vfio_irq_info *info = &arguments->irq;

	info->count = irq_count(card, info->index);
	info->flags = VFIO_IRQ_INFO_EVENTFD;
	if (info->index == VFIO_PCI_INTX_IRQ_INDEX)
		info->flags |= VFIO_IRQ_INFO_MASKABLE | VFIO_IRQ_INFO_AUTOMASKED;
	return reply(request, info, sizeof(*info));
}

static void connect_irq(struct card *card, u32 index, unsigned int number, int eventfd)
{
	if (index == VFIO_PCI_INTX_IRQ_INDEX)
		pci_connect_intx(card, eventfd);
	else if (index == VFIO_PCI_MSIX_IRQ_INDEX)
		pci_connect_msix(card, number, eventfd);
	else if (eventfd >= 0)
		close(eventfd);
}

static void disconnect_irqs(struct card *card, u32 index)
{
	for (unsigned int i = 0; i < irq_count(card, index); i++)
		connect_irq(card, index, i, -1);
}

static int serve_set_irqs(struct card *card, union arguments *arguments,
			  struct vfio_request *request)
{
	const struct vfio_irq_set *set = &arguments->irq_set;

	if ((u64)set->start + set->count > irq_count(card, set->index))
		return -EINVAL;

	switch (set->flags) {
	case VFIO_IRQ_SET_ACTION_TRIGGER | VFIO_IRQ_SET_DATA_EVENTFD:
		for (u32 i = 0; i < set->count; i++)
			connect_irq(card, set->index, set->start + i, pop_fd(request));
		return 0;
	case VFIO_IRQ_SET_ACTION_TRIGGER | VFIO_IRQ_SET_DATA_NONE:
		if (set->count)
			return -EOPNOTSUPP;
		disconnect_irqs(card, set->index);
		return 0;
	case VFIO_IRQ_SET_ACTION_MASK | VFIO_IRQ_SET_DATA_NONE:
	case VFIO_IRQ_SET_ACTION_UNMASK | VFIO_IRQ_SET_DATA_NONE:
		if (set->index != VFIO_PCI_INTX_IRQ_INDEX)
			return -EOPNOTSUPP;
		pci_mask_intx(card, set->flags & VFIO_IRQ_SET_ACTION_MASK);
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

static bool is_inside(const struct card *card, const struct access *access)
{
	u64 size = region_size(card, access->region);

	return access->size && access->offset < size && access->size <= size - access->offset &&
	       (access->region == VFIO_PCI_CONFIG_REGION_INDEX || access->size <= MAX_BAR_ACCESS);
}

static int serve_read(struct card *card, union arguments *arguments, struct vfio_request *request)
{
	const struct access *access = &arguments->access;
	u8 *data = request->reply + sizeof(*access);

	if (!is_inside(card, access))
		return -EINVAL;

	reply(request, access, sizeof(*access));
	if (access->region == VFIO_PCI_CONFIG_REGION_INDEX)
		pci_config_read(card, access->offset, data, access->size);
	else
		pci_bar_read(card, access->region, access->offset, data, access->size);
	request->reply_size += access->size;
	return 0;
}

static int write_region(struct card *card, const struct access *access, const void *data,
			size_t size)
{
	if (!is_inside(card, access) || access->size > size)
		return -EINVAL;

	if (access->region == VFIO_PCI_CONFIG_REGION_INDEX)
		pci_config_write(card, access->offset, data, access->size);
	else
		pci_bar_write(card, access->region, access->offset, data, access->size);
	return 0;
}

static int serve_write(struct card *card, union arguments *arguments, struct vfio_request *request)
{
	reply(request, &arguments->access, sizeof(arguments->access));
	return write_region(card, &arguments->access, request->body, request->size);
}

/* QEMU gathers posted writes into one message when we fall behind. */
static int serve_writes(struct card *card, union arguments *arguments,
			struct vfio_request *request)
{
	struct {
		struct access access;
		u8 data[MAX_BAR_ACCESS];
	} one;
	int error = 0;

	if (arguments->write_count > request->size / sizeof(one))
		return -EINVAL;

	for (u64 i = 0; !error && i < arguments->write_count; i++) {
		memcpy(&one, request->body + i * sizeof(one), sizeof(one));
		error = write_region(card, &one.access, one.data, sizeof(one.data));
	}
	reply(request, &arguments->write_count, sizeof(arguments->write_count));
	return error;
}

static int serve_reset(struct card *card, union arguments *arguments, struct vfio_request *request)
{
	card_reset(card);
	return 0;
}

static const struct {
	serve_fn *serve;
	size_t size;
} commands[] = {
	[VERSION]		= { serve_version, sizeof(struct version) },
	[DMA_MAP]		= { serve_dma_map, sizeof(struct vfio_iommu_type1_dma_map) },
	[DMA_UNMAP]		= { serve_dma_unmap, sizeof(struct vfio_iommu_type1_dma_unmap) },
	[GET_DEVICE_INFO]	= { serve_device_info, sizeof(struct device_info) },
	[GET_REGION_INFO]	= { serve_region_info, sizeof(struct vfio_region_info) },
	[GET_IRQ_INFO]		= { serve_irq_info, sizeof(struct vfio_irq_info) },
	[SET_IRQS]		= { serve_set_irqs, sizeof(struct vfio_irq_set) },
	[REGION_READ]		= { serve_read, sizeof(struct access) },
	[REGION_WRITE]		= { serve_write, sizeof(struct access) },
	[DEVICE_RESET]		= { serve_reset },
	[REGION_WRITE_MULTI]	= { serve_writes, sizeof(u64) },
};

int vfio_serve(struct card *card, struct vfio_request *request)
{
	union arguments arguments;
	size_t size;

	request->reply_size = 0;
	if (request->command >= ARRAY_SIZE(commands) || !commands[request->command].serve)
		return -EOPNOTSUPP;

	size = commands[request->command].size;
	if (request->size < size)
		return -EINVAL;

	memcpy(&arguments, request->body, size);
	request->body += size;
	request->size -= size;
	return commands[request->command].serve(card, &arguments, request);
}

void vfio_detach(struct card *card)
{
	card_reset(card);
	dma_unmap_all(card);
	disconnect_irqs(card, VFIO_PCI_INTX_IRQ_INDEX);
	disconnect_irqs(card, VFIO_PCI_MSIX_IRQ_INDEX);
}
