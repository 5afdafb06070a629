// SPDX-License-Identifier: GPL-2.0
/*
 * Takes an mlx4 virtual function whose driver_override names it, and hands its
 * channel to a test. It knows no command: tests/lib/guest/channel.py does.
 *
 *   channel_address  where the function's memory is, on the bus
 *   channel_block    in hexadecimal: the command block, then the start of the mailbox
 *   channel_request  "VALUE WAIT" posts a request; it reads as request, reply and flags
 *   channel_reset    any write asks firmware to reset the function
 */
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/pci.h>

#define REQUEST		0x0
#define REPLY		0x4
#define FLAGS		0xc
#define TOGGLE		BIT(31)
#define RESET_REQUEST	BIT(16)

/* The block's page, the mailbox, and pages for queues. */
#define MEMORY_SIZE	SZ_64K
#define MAILBOX		SZ_4K
#define VHCR_SIZE	32
#define SHOWN_SIZE	SZ_512

struct channel {
	void __iomem *page;
	u8 *memory;
	dma_addr_t address;
};

static ssize_t channel_address_show(struct device *dev, struct device_attribute *attr, char *text)
{
	struct channel *channel = dev_get_drvdata(dev);

	return sysfs_emit(text, "%pad\n", &channel->address);
}
static DEVICE_ATTR_RO(channel_address);

static ssize_t channel_block_show(struct device *dev, struct device_attribute *attr, char *text)
{
	struct channel *channel = dev_get_drvdata(dev);
	char *end = bin2hex(text, channel->memory, VHCR_SIZE);

	return bin2hex(end, channel->memory + MAILBOX, SHOWN_SIZE) - text;
}

static ssize_t channel_block_store(struct device *dev, struct device_attribute *attr,
				   const char *text, size_t length)
{
	struct channel *channel = dev_get_drvdata(dev);

	memset(channel->memory + MAILBOX, 0, SZ_4K);
	if (length / 2 < VHCR_SIZE || hex2bin(channel->memory, text, VHCR_SIZE) ||
	    hex2bin(channel->memory + MAILBOX, text + 2 * VHCR_SIZE, length / 2 - VHCR_SIZE))
		return -EINVAL;
	return length;
}
static DEVICE_ATTR_RW(channel_block);

static ssize_t channel_request_show(struct device *dev, struct device_attribute *attr, char *text)
{
	struct channel *channel = dev_get_drvdata(dev);

	return sysfs_emit(text, "%u %u %u\n", ioread32be(channel->page + REQUEST),
			  ioread32be(channel->page + REPLY), ioread32be(channel->page + FLAGS));
}

static ssize_t channel_request_store(struct device *dev, struct device_attribute *attr,
				     const char *text, size_t length)
{
	struct channel *channel = dev_get_drvdata(dev);
	u32 value, wait, reply;

	if (sscanf(text, "%u %u", &value, &wait) != 2)
		return -EINVAL;
	value |= ~ioread32be(channel->page + REPLY) & TOGGLE;
	iowrite32be(value, channel->page + REQUEST);
	if (!wait)
		return length;
	return readx_poll_timeout(ioread32be, channel->page + REPLY, reply,
				  !((reply ^ value) & TOGGLE), 1000, 60 * USEC_PER_SEC) ?: length;
}
static DEVICE_ATTR_RW(channel_request);

static ssize_t channel_reset_store(struct device *dev, struct device_attribute *attr,
				   const char *text, size_t length)
{
	struct channel *channel = dev_get_drvdata(dev);

	iowrite32be(~ioread32be(channel->page + FLAGS) & RESET_REQUEST, channel->page + FLAGS);
	return length;
}
static DEVICE_ATTR_WO(channel_reset);

static struct attribute *channel_attrs[] = {
	&dev_attr_channel_address.attr,
	&dev_attr_channel_block.attr,
	&dev_attr_channel_request.attr,
	&dev_attr_channel_reset.attr,
	NULL
};
ATTRIBUTE_GROUPS(channel);

static int channel_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct channel *channel = devm_kzalloc(&pdev->dev, sizeof(*channel), GFP_KERNEL);
	int err = pcim_enable_device(pdev);

	if (err || !channel)
		return err ?: -ENOMEM;
	channel->page = pcim_iomap(pdev, 2, SZ_4K);
	channel->memory = dmam_alloc_coherent(&pdev->dev, MEMORY_SIZE, &channel->address, GFP_KERNEL);
	if (!channel->page || !channel->memory)
		return -ENOMEM;
	pci_set_master(pdev);
	pci_set_drvdata(pdev, channel);
	return 0;
}

/* As a guest that dies: it says nothing to the physical function. */
static void channel_remove(struct pci_dev *pdev)
{
	pci_clear_master(pdev);
}

static struct pci_driver channel_driver = {
	.name = KBUILD_MODNAME,
	.probe = channel_probe,
	.remove = channel_remove,
	.dev_groups = channel_groups,
};
module_pci_driver(channel_driver);

MODULE_DESCRIPTION("Lets a test speak on an mlx4 virtual function's channel");
MODULE_LICENSE("GPL");
