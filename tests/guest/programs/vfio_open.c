// SPDX-License-Identifier: GPL-2.0
/* vfio-open GROUP ADDRESS: takes a PCI function as a hypervisor would, and resets it. */
#include <fcntl.h>
#include <linux/vfio.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "check.h"

int main(int argc, char **argv)
{
	int container = open("/dev/vfio/vfio", O_RDWR), group, device;
	char *path;

	check(argc == 3 && asprintf(&path, "/dev/vfio/%s", argv[1]) > 0,
	      "usage: vfio-open GROUP ADDRESS");
	group = open(path, O_RDWR);
	must(ioctl(group, VFIO_GROUP_SET_CONTAINER, &container));
	must(ioctl(container, VFIO_SET_IOMMU, VFIO_TYPE1v2_IOMMU));
	device = ioctl(group, VFIO_GROUP_GET_DEVICE_FD, argv[2]);
	check(device >= 0, "opening %s: %m", argv[2]);
	must(ioctl(device, VFIO_DEVICE_RESET));
	return 0;
}
