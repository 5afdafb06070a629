// SPDX-License-Identifier: GPL-2.0
/*
 * Exports one dma-buf that moves when it is told to, as a GPU's memory does.
 * /dev/mover reads and writes its bytes.
 */
#include <linux/dma-buf.h>
#include <linux/dma-resv.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

/* As programs/cases/paging_dmabuf.c has them. */
#define MOVER_BYTES	SZ_64K
#define MOVER_EXPORT	_IO(0xcc, 1)	/* returns a descriptor of the buffer */
#define MOVER_MOVE	_IO(0xcc, 2)

/* It goes back and forth between the two, and the one that it left stays zero. */
static u8 *places[2];
static bool second;

static struct sg_table *mover_map(struct dma_buf_attachment *attach, enum dma_data_direction way)
{
	struct sg_table *table = kzalloc(sizeof(*table), GFP_KERNEL);
	int err = table ? sg_alloc_table(table, 1, GFP_KERNEL) : -ENOMEM;

	if (!err) {
		sg_set_buf(table->sgl, places[second], MOVER_BYTES);
		err = dma_map_sgtable(attach->dev, table, way, 0);
		if (!err)
			return table;
		sg_free_table(table);
	}
	kfree(table);
	return ERR_PTR(err);
}

static void mover_unmap(struct dma_buf_attachment *attach, struct sg_table *table,
			enum dma_data_direction way)
{
	dma_unmap_sgtable(attach->dev, table, way, 0);
	sg_free_table(table);
	kfree(table);
}

/* Without CONFIG_DMABUF_MOVE_NOTIFY, the kernel pins what is mapped. This moves all the same. */
static int mover_pin(struct dma_buf_attachment *attach)
{
	return 0;
}

static void mover_unpin(struct dma_buf_attachment *attach)
{
}

static void mover_release(struct dma_buf *buffer)
{
}

static const struct dma_buf_ops buffer_ops = {
	.pin = mover_pin,
	.unpin = mover_unpin,
	.map_dma_buf = mover_map,
	.unmap_dma_buf = mover_unmap,
	.release = mover_release,
};

/* Fails if anything has written to the place that it left last. */
static long mover_move(struct dma_buf *buffer)
{
	bool stray;

	dma_resv_lock(buffer->resv, NULL);
	dma_buf_move_notify(buffer);
	stray = memchr_inv(places[!second], 0, MOVER_BYTES);
	memcpy(places[!second], places[second], MOVER_BYTES);
	memset(places[second], 0, MOVER_BYTES);
	second = !second;
	dma_resv_unlock(buffer->resv);
	return stray ? -EILSEQ : 0;
}

static long mover_ioctl(struct file *file, unsigned int request, unsigned long unused)
{
	struct dma_buf *buffer = file->private_data;
	int fd;

	if (request == MOVER_MOVE)
		return mover_move(buffer);
	if (request != MOVER_EXPORT)
		return -ENOTTY;
	get_dma_buf(buffer);
	fd = dma_buf_fd(buffer, O_CLOEXEC);
	if (fd < 0)
		dma_buf_put(buffer);
	return fd;
}

static ssize_t mover_read(struct file *file, char __user *to, size_t size, loff_t *at)
{
	return simple_read_from_buffer(to, size, at, places[second], MOVER_BYTES);
}

static ssize_t mover_write(struct file *file, const char __user *from, size_t size, loff_t *at)
{
	return simple_write_to_buffer(places[second], MOVER_BYTES, at, from, size);
}

static int mover_open(struct inode *inode, struct file *file)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);

	info.ops = &buffer_ops;
	info.size = MOVER_BYTES;
	info.flags = O_RDWR;
	info.priv = places;
	file->private_data = dma_buf_export(&info);
	return PTR_ERR_OR_ZERO(file->private_data);
}

static int mover_close(struct inode *inode, struct file *file)
{
	dma_buf_put(file->private_data);
	return 0;
}

static const struct file_operations file_ops = {
	.owner = THIS_MODULE,
	.open = mover_open,
	.release = mover_close,
	.read = mover_read,
	.write = mover_write,
	.unlocked_ioctl = mover_ioctl,
};

static struct miscdevice device = { MISC_DYNAMIC_MINOR, KBUILD_MODNAME, &file_ops };

static int __init mover_init(void)
{
	int err;

	places[0] = kzalloc(2 * MOVER_BYTES, GFP_KERNEL);
	if (!places[0])
		return -ENOMEM;
	places[1] = places[0] + MOVER_BYTES;
	err = misc_register(&device);
	if (err)
		kfree(places[0]);
	return err;
}
module_init(mover_init);

static void __exit mover_exit(void)
{
	misc_deregister(&device);
	kfree(places[0]);
}
module_exit(mover_exit);

MODULE_DESCRIPTION("A dma-buf that moves, for tests");
MODULE_IMPORT_NS(DMA_BUF);
MODULE_LICENSE("GPL");
