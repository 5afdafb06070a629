/* SPDX-License-Identifier: GPL-2.0 */
/* This host's ConnectX functions, as sysfs shows them under any driver. */
#ifndef CXCTL_FUNCTION_H
#define CXCTL_FUNCTION_H

#include <net/if.h>

#include "host/chips.h"
#include "host/system.h"

#define PCI_BUS		"/sys/bus/pci"
#define OUR_DRIVER	"connectx_core"
#define OUR_MODULE	"connectx_ib"
#define DEBUGFS		"/sys/kernel/debug/connectx"
#define MAX_PORTS	8

struct function {
	char address[24];	/* such as 0000:01:00.0 */
	char path[64];		/* in sysfs */
	u16 device;
	const struct chip *chip;
};

struct port {
	unsigned int number;
	bool ethernet;
	char state[16];		/* down, init, armed or active */
	char rate[32];		/* empty if down or unknown */
	char interface[IFNAMSIZ];
	bool interface_up;
};

/* Of struct function, in the order of their addresses. */
GArray *functions_find(void);

#define for_each_function(item, functions) for_each_item(struct function, item, functions)

/* The usual form of a PCI address, or NULL if @text is none. */
char *plain_address(const char *text);
/* @name is its PCI address, its RDMA device or one of its interfaces. */
bool function_find(const char *name, struct function *function, GError **error);

/* These return NULL if there is none. The caller frees the name. */
char *function_driver(const struct function *function);
char *function_rdma_device(const struct function *function);
/* The verbs device, as in /dev/infiniband. */
char *function_verbs_device(const struct function *function);
bool function_is_ours(const struct function *function);

/* Returns their count. A function with no driver shows none. */
unsigned int function_ports(const struct function *function, struct port ports[MAX_PORTS]);
/* Why our driver last refused it, from the kernel's @lines; NULL if it has come up since. */
const char *function_refusal(const struct function *function, char **lines);

#endif
