/* SPDX-License-Identifier: GPL-2.0 */
/* An open device, with what every test wants to know about it. */
#ifndef DEVICE_H
#define DEVICE_H

#include <infiniband/verbs.h>

#include "check.h"

/* Only a hang reaches this; an emulated guest on a busy host is slow. */
#define PATIENCE_MS 20000

#define ACCESS_REMOTE (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | \
		       IBV_ACCESS_REMOTE_ATOMIC)
#define ACCESS_ALL (IBV_ACCESS_LOCAL_WRITE | ACCESS_REMOTE)

/* What the command line chose. */
struct device_choice {
	const char *name;	/* NULL for the first device */
	uint8_t port;
	int gid_index;		/* below 0 until device_open() has chosen */
	uint8_t least_timeout;	/* a floor for every QP's ACK timeout */
	bool global;		/* the peer's port wants a GRH, though this one may not */
};

extern struct device_choice chosen;

struct device {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_xrcd *xrcd;	/* made by device_xrcd() */
	struct ibv_device_attr attr;
	struct ibv_port_attr port;
	union ibv_gid gid;
};

struct ibv_device *device_find(void);
struct device *device_open(void);
void device_close(struct device *dev);
bool device_is_mlx5(struct ibv_device *device);

static inline bool is_roce(const struct device *dev)
{
	return dev->port.link_layer == IBV_LINK_LAYER_ETHERNET;
}

/* gid.c */
enum gid_kind { GID_IPV4, GID_IPV6, GID_VLAN, GID_V1 };

/* The index of a RoCE GID of this kind, or -1. All but GID_V1 are RoCE v2. */
int gid_find(struct device *dev, enum gid_kind kind);
/* Ends created from now on have this GID. */
void gid_use(struct device *dev, int index);
/* Uses a GID of this kind, or skips the test. */
void require_gid(struct device *dev, enum gid_kind kind);

struct ibv_xrcd *xrcd_open(struct device *dev);
struct ibv_xrcd *device_xrcd(struct device *dev);

/* These skip the test on a device without the feature. */
void require_flag(struct device *dev, unsigned int flags, const char *feature);
void require_atomics(struct device *dev);

/* Goes on as nobody, who may pin 64 MiB. */
void give_up_root(void);

/* Zeroed, page-aligned memory. */
void *pages_alloc(size_t length);
void *huge_pages_alloc(size_t length);
/* A dma-buf of ordinary memory, and that memory. */
int dmabuf_create(size_t length, void **pages);
struct ibv_mr *region_create(struct ibv_pd *pd, size_t length, int access);
/* The size of the largest piece. Skips the test on a device that has none. */
size_t require_device_memory(struct device *dev);
/* Makes a region in a page of device memory, and frees both. */
void use_device_memory(struct device *dev);

bool readable(int fd, int timeout_ms);
/* Fails unless the next asynchronous event is this one, about this object. */
void expect_event(struct device *dev, enum ibv_event_type type, void *object);
void expect_no_event(struct device *dev);

#endif
