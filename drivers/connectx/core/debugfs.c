// SPDX-License-Identifier: GPL-2.0
/*
 * connectx/<PCI address>/ in debugfs: what firmware said, and what the driver
 * made of it. Those files exist only while the pages are constant; the state
 * and health can be read for as long as the function is bound.
 */
#include <linux/debugfs.h>
#include <linux/mutex.h>
#include <linux/seq_file.h>

#include "core/core.h"

static struct dentry *root;

/*
 * The card that was refused last is the one that a bug report must describe. So
 * its pages stay, in <PCI address>.refused/, until it is probed again.
 */
static DEFINE_MUTEX(refused_lock);
static LIST_HEAD(refused_pages);
static struct dentry *refused_dir;
static char refused_address[32];

const char * const cx_feature_names[CX_F_COUNT] = {
	[CX_F_RC] = "rc",
	[CX_F_UC] = "uc",
	[CX_F_UD] = "ud",
	[CX_F_XRC] = "xrc",
	[CX_F_SRQ] = "srq",
	[CX_F_ATOMIC] = "atomic",
	[CX_F_PATH_MIGRATION] = "path_migration",
	[CX_F_PKEY_VIOLATIONS] = "pkey_violations",
	[CX_F_QKEY_VIOLATIONS] = "qkey_violations",
	[CX_F_AV_PORT_CHECK] = "av_port_check",
	[CX_F_MULTICAST] = "multicast",
	[CX_F_BLOCK_LOOPBACK] = "block_loopback",
	[CX_F_MEM_WINDOW] = "mem_window",
	[CX_F_MEM_WINDOW_2A] = "mem_window_2a",
	[CX_F_MEM_WINDOW_2B] = "mem_window_2b",
	[CX_F_FAST_REG] = "fast_reg",
	[CX_F_RESERVED_LKEY] = "reserved_lkey",
	[CX_F_CQ_RESIZE] = "cq_resize",
	[CX_F_CQ_MODERATION] = "cq_moderation",
	[CX_F_BLUEFLAME] = "blueflame",
	[CX_F_SIGNATURE] = "signature",
	[CX_F_ON_DEMAND_PAGING] = "on_demand_paging",
	[CX_F_DEVICE_MEMORY] = "device_memory",
	[CX_F_IPOIB_CSUM] = "ipoib_csum",
	[CX_F_ROCE] = "roce",
	[CX_F_PORT_EVENTS] = "port_events",
	[CX_F_RAW_PACKET] = "raw_packet",
};

static void cx_debugfs_show_members(struct seq_file *s, const struct cx_member *m,
				    const void *base)
{
	for (; m->name; m++)
		seq_printf(s, m->size == sizeof(u64) ? "%s: %#llx\n" : "%s: %llu\n",
			   m->name, cx_member_read(base + m->offset, m->size));
}

static int cx_debugfs_caps_show(struct seq_file *s, void *unused)
{
	const struct cx_dev *dev = s->private;
	const struct cx_caps *caps = &dev->caps;
	int feature;

	seq_printf(s, "chip: %s\nfamily: %s\nhw_id: %#x\nhw_id_read: %#x\n",
		   dev->id->name, dev->id->family->name, dev->id->hw_id, cx_core(dev)->hw_id);
	seq_printf(s, "firmware: %u.%u.%u\nboard_id: %*pE\n", caps->fw_major,
		   caps->fw_minor, caps->fw_patch, (int)strlen(caps->board_id),
		   caps->board_id);
	seq_printf(s, "active_ports: %*pbl\nfeatures:", CX_MAX_PORTS + 1,
		   &dev->active_ports);
	for (feature = 0; feature < CX_F_COUNT; feature++)
		if (cx_has(dev, feature))
			seq_printf(s, " %s", cx_feature_names[feature]);
	seq_putc(s, '\n');
	cx_debugfs_show_members(s, cx_caps_members, caps);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(cx_debugfs_caps);

static int cx_debugfs_port_show(struct seq_file *s, void *unused)
{
	cx_debugfs_show_members(s, cx_port_members, s->private);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(cx_debugfs_port);

static int cx_debugfs_fields_show(struct seq_file *s, void *unused)
{
	const struct cx_dev *dev = s->private;
	const struct cx_field *row;
	const struct cx_page *page;
	int table;

	list_for_each_entry(page, &cx_core(dev)->pages, node)
		cx_for_each_field(page, table, row)
			seq_printf(s, "%s.%s: %llu\n", page->name, row->name,
				   cx_field_read(row, page));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(cx_debugfs_fields);

static int cx_debugfs_page_show(struct seq_file *s, void *unused)
{
	const struct cx_page *page = s->private;

	seq_hex_dump(s, "", DUMP_PREFIX_OFFSET, 16, 1, page->data, page->size, false);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(cx_debugfs_page);

static int cx_debugfs_state_show(struct seq_file *s, void *unused)
{
	seq_printf(s, "%s\n", cx_state_name(s->private));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(cx_debugfs_state);

static int cx_debugfs_health_show(struct seq_file *s, void *unused)
{
	struct cx_dev *dev = s->private;
	struct cx_health_record record;

	cx_health_read(dev, &record);
	seq_printf(s, "state: %s\nfailures: %u\nrecoveries: %u\nlast_failure: %s\nfirmware_report: %s\n",
		   cx_state_name(dev), record.failures, record.recoveries, record.last_failure,
		   record.firmware_report);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(cx_debugfs_health);

static int cx_debugfs_vf_pages_show(struct seq_file *s, void *unused)
{
	struct cx_dev *dev = s->private;

	for (int vf = 0; vf < pci_sriov_get_totalvfs(dev->pdev); vf++)
		seq_printf(s, "%d: %u\n", vf, dev->id->family->sriov->pages(dev, vf));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(cx_debugfs_vf_pages);

static void cx_debugfs_create_page_files(struct dentry *parent, struct list_head *pages)
{
	struct dentry *dir = debugfs_create_dir("pages", parent);
	struct cx_page *page;

	list_for_each_entry(page, pages, node)
		debugfs_create_file(page->name, 0400, dir, page, &cx_debugfs_page_fops);
}

static void cx_debugfs_forget_refused(void)
{
	debugfs_remove(refused_dir);
	refused_dir = NULL;
	refused_address[0] = '\0';
	cx_pages_free(&refused_pages);
}

static void cx_debugfs_keep_pages(struct cx_dev *dev)
{
	char name[sizeof(refused_address) + sizeof(".refused")];

	mutex_lock(&refused_lock);
	cx_debugfs_forget_refused();
	list_splice_init(&cx_core(dev)->pages, &refused_pages);
	strscpy(refused_address, pci_name(dev->pdev), sizeof(refused_address));
	snprintf(name, sizeof(name), "%s.refused", refused_address);
	refused_dir = debugfs_create_dir(name, root);
	cx_debugfs_create_page_files(refused_dir, &refused_pages);
	mutex_unlock(&refused_lock);
}

int cx_debugfs_create(struct cx_dev *dev)
{
	mutex_lock(&refused_lock);
	if (!strcmp(refused_address, pci_name(dev->pdev)))
		cx_debugfs_forget_refused();
	mutex_unlock(&refused_lock);

	cx_core(dev)->debugfs = debugfs_create_dir(pci_name(dev->pdev), root);
	debugfs_create_file("state", 0400, cx_core(dev)->debugfs, dev, &cx_debugfs_state_fops);
	debugfs_create_file("health", 0400, cx_core(dev)->debugfs, dev, &cx_debugfs_health_fops);
	debugfs_create_u32("firmware_pages", 0400, cx_core(dev)->debugfs, &dev->firmware_pages);
	return 0;
}

void cx_debugfs_destroy(struct cx_dev *dev)
{
	debugfs_remove(cx_core(dev)->debugfs);
	if (cx_core(dev)->refused)
		cx_debugfs_keep_pages(dev);
}

int cx_debugfs_start(struct cx_dev *dev)
{
	struct dentry *dir = cx_core(dev)->debugfs;
	struct cx_port *port;
	char name[16];
	u32 number;

	debugfs_create_file("caps", 0400, dir, dev, &cx_debugfs_caps_fops);
	debugfs_create_file("fields", 0400, dir, dev, &cx_debugfs_fields_fops);
	if (dev->pdev->is_physfn && dev->id->family->sriov && dev->id->family->sriov->pages)
		debugfs_create_file("vf_pages", 0400, dir, dev, &cx_debugfs_vf_pages_fops);
	for (number = 1; (port = cx_port(dev, number)); number++) {
		snprintf(name, sizeof(name), "port%u", number);
		debugfs_create_file(name, 0400, dir, port, &cx_debugfs_port_fops);
	}
	cx_debugfs_create_page_files(dir, &cx_core(dev)->pages);
	return 0;
}

void cx_debugfs_stop(struct cx_dev *dev)
{
	char name[16];

	debugfs_lookup_and_remove("caps", cx_core(dev)->debugfs);
	debugfs_lookup_and_remove("fields", cx_core(dev)->debugfs);
	debugfs_lookup_and_remove("vf_pages", cx_core(dev)->debugfs);
	debugfs_lookup_and_remove("pages", cx_core(dev)->debugfs);
	for (u32 number = 1; cx_port(dev, number); number++) {
		snprintf(name, sizeof(name), "port%u", number);
		debugfs_lookup_and_remove(name, cx_core(dev)->debugfs);
	}
}

void cx_debugfs_init(void)
{
	root = debugfs_create_dir("connectx", NULL);
}

void cx_debugfs_exit(void)
{
	cx_debugfs_forget_refused();
	debugfs_remove(root);
}
