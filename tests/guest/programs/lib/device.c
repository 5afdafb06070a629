// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <infiniband/mlx5dv.h>
#include <linux/udmabuf.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "device.h"

struct device_choice chosen = { .port = 1, .gid_index = -1 };

struct ibv_device *device_find(void)
{
	struct ibv_device **list = made(ibv_get_device_list(NULL));

	for (; *list; list++)
		if (!chosen.name || !strcmp((*list)->name, chosen.name))
			return *list;
	conclude(FAILED, "no RDMA device %s", chosen.name ?: "at all");
}

struct device *device_open(void)
{
	struct device *dev = made(calloc(1, sizeof(*dev)));

	dev->context = made(ibv_open_device(device_find()));
	must(ibv_query_device(dev->context, &dev->attr));
	must(ibv_query_port(dev->context, chosen.port, &dev->port));
	check(dev->port.state == IBV_PORT_ACTIVE, "port %d is not active",
	      chosen.port);
	if (chosen.gid_index < 0 && is_roce(dev))
		chosen.gid_index = gid_find(dev, GID_IPV4);
	gid_use(dev, MAX(chosen.gid_index, 0));
	dev->pd = made(ibv_alloc_pd(dev->context));
	return dev;
}

void device_close(struct device *dev)
{
	if (dev->xrcd)
		must(ibv_close_xrcd(dev->xrcd));
	must(ibv_dealloc_pd(dev->pd));
	must(ibv_close_device(dev->context));
	free(dev);
}

bool device_is_mlx5(struct ibv_device *device)
{
	return mlx5dv_is_supported(device);
}

struct ibv_xrcd *xrcd_open(struct device *dev)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};

	require_flag(dev, IBV_DEVICE_XRC, "XRC");
	return made(ibv_open_xrcd(dev->context, &attr));
}

struct ibv_xrcd *device_xrcd(struct device *dev)
{
	if (!dev->xrcd)
		dev->xrcd = xrcd_open(dev);
	return dev->xrcd;
}

void require_flag(struct device *dev, unsigned int flags, const char *feature)
{
	require(dev->attr.device_cap_flags & flags, "no %s", feature);
}

void require_atomics(struct device *dev)
{
	require(dev->attr.atomic_cap != IBV_ATOMIC_NONE, "no atomics");
}

void give_up_root(void)
{
	const int nobody = 65534;

	must(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 64 * MIB, 64 * MIB }));
	must(setgid(nobody));
	must(setuid(nobody));
}

void *pages_alloc(size_t length)
{
	void *pages = mmap(NULL, length, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(pages != MAP_FAILED, "mapping %zu bytes: %m", length);
	return pages;
}

void *huge_pages_alloc(size_t length)
{
	void *pages = mmap(NULL, length, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);

	check(pages != MAP_FAILED, "no huge pages: %m; see vm.nr_hugepages");
	return pages;
}

int dmabuf_create(size_t length, void **pages)
{
	int memory = memfd_create("dmabuf", MFD_ALLOW_SEALING);
	struct udmabuf_create request = { .memfd = memory, .size = length };
	int fd;

	must(ftruncate(memory, length));
	must(fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK));
	*pages = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	check(*pages != MAP_FAILED, "mmap: %m");
	fd = open("/dev/udmabuf", O_RDWR);
	check(fd >= 0, "/dev/udmabuf: %m");
	fd = ioctl(fd, UDMABUF_CREATE, &request);
	check(fd >= 0, "UDMABUF_CREATE: %m");
	return fd;
}

struct ibv_mr *region_create(struct ibv_pd *pd, size_t length, int access)
{
	void *pages = pages_alloc(length);

	return made(ibv_reg_mr(pd, pages, length, access));
}

size_t require_device_memory(struct device *dev)
{
	struct ibv_device_attr_ex attr;

	must(ibv_query_device_ex(dev->context, NULL, &attr));
	require(attr.max_dm_size, "no device memory");
	return attr.max_dm_size;
}

void use_device_memory(struct device *dev)
{
	struct ibv_dm *dm;

	require_device_memory(dev);
	dm = made(ibv_alloc_dm(dev->context, &(struct ibv_alloc_dm_attr){ PAGE, 6 }));
	must(ibv_dereg_mr(made(ibv_reg_dm_mr(dev->pd, dm, 64, 512,
					     ACCESS_ALL | IBV_ACCESS_ZERO_BASED))));
	must(ibv_free_dm(dm));
}

bool readable(int fd, int timeout_ms)
{
	struct pollfd waiter = { .fd = fd, .events = POLLIN };

	return poll(&waiter, 1, timeout_ms) > 0;
}

void expect_event(struct device *dev, enum ibv_event_type type, void *object)
{
	struct ibv_async_event event;

	check(readable(dev->context->async_fd, PATIENCE_MS), "no \"%s\" event",
	      ibv_event_type_str(type));
	must(ibv_get_async_event(dev->context, &event));
	check(event.event_type == type, "event \"%s\", not \"%s\"",
	      ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	check(event.element.qp == object, "event \"%s\" names another object",
	      ibv_event_type_str(type));
	ibv_ack_async_event(&event);
}

void expect_no_event(struct device *dev)
{
	struct ibv_async_event event;

	if (!readable(dev->context->async_fd, 0))
		return;
	must(ibv_get_async_event(dev->context, &event));
	fail("unexpected event \"%s\"", ibv_event_type_str(event.event_type));
}
