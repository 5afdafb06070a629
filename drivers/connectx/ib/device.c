// SPDX-License-Identifier: GPL-2.0
/* The RDMA device: its registration, its verbs table, sysfs and its events. */
#include <linux/module.h>

#include <connectx/client.h>
#include <connectx/steps.h>

#include "compat/ib_device.h"
#include "ib/ah.h"
#include "ib/datapath.h"
#include "ib/mr.h"
#include "ib/port.h"

/* A family's query_device adds its own response to this. */
int cx_ib_query_device(struct ib_device *ib, struct ib_device_attr *attr,
		       struct ib_udata *udata)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(ib);

	if (!cx_ib_request_is_empty(udata))
		return cx_ib_refuse(ib, -EOPNOTSUPP, "query_device has an unknown request");

	cx_ib_device_attr(ibdev->dev, ibdev->family, attr);
	attr->sys_image_guid = ibdev->node.sys_image_guid;
	attr->vendor_id = ibdev->node.vendor_id;
	attr->hw_ver = ibdev->node.hw_rev;
	return 0;
}

static int cx_ib_modify_device(struct ib_device *ib, int mask,
			       struct ib_device_modify *modify)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(ib);
	int err;

	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return mask ? -EOPNOTSUPP : 0;

	mutex_lock(&ibdev->desc_lock);
	err = ibdev->family->node->set_desc(ibdev, modify->node_desc);
	if (!err) {
		memcpy(ib->node_desc, modify->node_desc, IB_DEVICE_NODE_DESC_MAX);
		memcpy(ibdev->kept->node_desc, modify->node_desc, IB_DEVICE_NODE_DESC_MAX);
		ibdev->kept->has_node_desc = true;
	}
	mutex_unlock(&ibdev->desc_lock);
	return err;
}

static void cx_ib_fw_string(struct ib_device *ib, char *text)
{
	const struct cx_caps *caps = &to_cx_ibdev(ib)->dev->caps;

	snprintf(text, IB_FW_VERSION_NAME_MAX, "%u.%u.%u", caps->fw_major,
		 caps->fw_minor, caps->fw_patch);
}

static const struct ib_device_ops cx_ib_ops = {
	.owner = THIS_MODULE,
	.device_group = &cx_ib_sysfs_group,

	.modify_device = cx_ib_modify_device,
	.get_dev_fw_str = cx_ib_fw_string,

	.query_port = cx_ib_query_port,
	.modify_port = cx_ib_modify_port,
	.get_port_immutable = cx_ib_port_immutable,
	.get_link_layer = cx_ib_link_layer,
	.query_gid = cx_ib_query_gid,
	.add_gid = cx_ib_add_gid,
	.del_gid = cx_ib_del_gid,
	.query_pkey = cx_ib_query_pkey,
	.process_mad = cx_ib_process_mad,

	.alloc_ucontext = cx_ib_alloc_ucontext,
	.dealloc_ucontext = cx_ib_dealloc_ucontext,
	.disassociate_ucontext = cx_ib_disassociate_ucontext,
	.mmap = cx_ib_mmap,
	.mmap_free = cx_ib_mmap_free,

	.alloc_pd = cx_ib_alloc_pd,
	.dealloc_pd = cx_ib_dealloc_pd,
	.query_ah = cx_ib_query_ah,
	.destroy_ah = cx_ib_destroy_ah,

	.rereg_user_mr = cx_ib_rereg_user_mr,
	.dereg_mr = cx_ib_dereg_mr,

	.query_qp = cx_ib_query_qp,
	.post_recv = cx_ib_post_recv,

	.modify_srq = cx_ib_modify_srq,
	.query_srq = cx_ib_query_srq,
	.post_srq_recv = cx_ib_post_srq_recv,

	INIT_RDMA_OBJ_SIZE(ib_pd, cx_ib_pd, ib),
	INIT_RDMA_OBJ_SIZE(ib_xrcd, cx_ib_xrcd, ib),
};

static const struct ib_device_ops cx_ib_xrcd_verbs = {
	.alloc_xrcd = cx_ib_alloc_xrcd,
	.dealloc_xrcd = cx_ib_dealloc_xrcd,
};

static const struct ib_device_ops cx_ib_mw_verbs = {
	.alloc_mw = cx_ib_alloc_mw,
	.dealloc_mw = cx_ib_dealloc_mw,
};

CX_DEFINE_RESIZE_CQ_OP(cx_ib_resize_cq)

static const struct ib_device_ops cx_ib_resize_verbs = {
	.CX_RESIZE_CQ = cx_ib_resize_cq_op,
};

static const struct ib_device_ops cx_ib_moderation_verbs = {
	.modify_cq = cx_ib_modify_cq,
};

static const struct ib_device_ops cx_ib_multicast_verbs = {
	.attach_mcast = cx_ib_attach_mcast,
	.detach_mcast = cx_ib_detach_mcast,
};

static const struct ib_device_ops cx_ib_port_stats_verbs = {
	.alloc_hw_port_stats = cx_ib_alloc_port_stats,
	.get_hw_stats = cx_ib_get_stats,
};

static const struct ib_device_ops cx_ib_device_stats_verbs = {
	.alloc_hw_device_stats = cx_ib_alloc_device_stats,
};

/* Without its op, the RDMA core refuses a verb before it reaches the driver. */
static void cx_ib_add_optional_verbs(struct cx_ib_dev *ibdev)
{
	const struct {
		bool offered;
		const struct ib_device_ops *verbs;
	} tables[] = {
		{ cx_ib_has(ibdev, CX_F_XRC), &cx_ib_xrcd_verbs },
		{ cx_ib_has(ibdev, CX_F_MEM_WINDOW), &cx_ib_mw_verbs },
		{ cx_ib_has(ibdev, CX_F_CQ_RESIZE), &cx_ib_resize_verbs },
		{ cx_ib_has(ibdev, CX_F_CQ_MODERATION), &cx_ib_moderation_verbs },
		{ cx_ib_has(ibdev, CX_F_MULTICAST), &cx_ib_multicast_verbs },
		{ ibdev->num_counters, &cx_ib_port_stats_verbs },
		{ ibdev->device_counters, &cx_ib_device_stats_verbs },
		{ ibdev->dev->pdev->is_physfn, &cx_ib_vf_verbs },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (tables[i].offered)
			ib_set_device_ops(&ibdev->ib, tables[i].verbs);
}

static void cx_ib_listener(struct cx_listener *listener, enum cx_event event,
			   struct cx_port *hw)
{
	struct cx_ib_dev *ibdev = container_of(listener, struct cx_ib_dev, listener);

	if (event == CX_EVENT_FATAL)
		cx_ib_flush_soon(ibdev);
	else
		cx_ib_port_event(cx_ib_port(ibdev, hw->number), event);
	schedule_work(&ibdev->event_work);
}

static void cx_ib_event_work(struct work_struct *work)
{
	struct cx_ib_dev *ibdev = container_of(work, struct cx_ib_dev, event_work);
	struct ib_event fatal = { .device = &ibdev->ib, .event = IB_EVENT_DEVICE_FATAL };
	struct cx_port *hw;

	if (!READ_ONCE(ibdev->announcing))
		return;

	if (cx_dead(ibdev->dev)) {
		WRITE_ONCE(ibdev->announcing, false);
		ib_dispatch_event(&fatal);
		return;
	}
	cx_for_each_active_port(ibdev->dev, hw)
		cx_ib_port_dispatch(cx_ib_port(ibdev, hw->number));
}

/* Events are noted from before the first query, so that no change is missed. */
static int cx_ib_listen_start(struct cx_ib_dev *ibdev)
{
	ibdev->listener.events = ULONG_MAX;
	ibdev->listener.event = cx_ib_listener;
	cx_subscribe(ibdev->dev, &ibdev->listener);
	return 0;
}

static void cx_ib_listen_stop(struct cx_ib_dev *ibdev)
{
	cx_unsubscribe(ibdev->dev, &ibdev->listener);
	cancel_work_sync(&ibdev->event_work);
	cancel_work_sync(&ibdev->flush_work);
}

static int cx_ib_family_start(struct cx_ib_dev *ibdev)
{
	return ibdev->family->start(ibdev);
}

static void cx_ib_family_stop(struct cx_ib_dev *ibdev)
{
	ibdev->family->stop(ibdev);
}

static int cx_ib_family_registered(struct cx_ib_dev *ibdev)
{
	return ibdev->family->registered ? ibdev->family->registered(ibdev) : 0;
}

static void cx_ib_family_unregistering(struct cx_ib_dev *ibdev)
{
	if (ibdev->family->unregistering)
		ibdev->family->unregistering(ibdev);
}

static int cx_ib_query_node(struct cx_ib_dev *ibdev)
{
	return ibdev->family->node->query(ibdev);
}

static int cx_ib_restore_node_desc(struct cx_ib_dev *ibdev)
{
	struct ib_device_modify modify = {};

	if (!ibdev->kept->has_node_desc)
		return 0;
	memcpy(modify.node_desc, ibdev->kept->node_desc, IB_DEVICE_NODE_DESC_MAX);
	return cx_ib_modify_device(&ibdev->ib, IB_DEVICE_MODIFY_NODE_DESC, &modify);
}

/* The RDMA core takes a name for a format. */
static int cx_ib_register_as(struct cx_ib_dev *ibdev, const char *name)
{
	char format[2 * IB_DEVICE_NAME_MAX], *end = format;

	for (; *name; name++) {
		if (*name == '%')
			*end++ = '%';
		*end++ = *name;
	}
	*end = '\0';
	return ib_register_device(&ibdev->ib, format, &ibdev->dev->pdev->dev);
}

/* A device that comes back from a reset or sleep has its settings again, and its name if free. */
static int cx_ib_register_start(struct cx_ib_dev *ibdev)
{
	int err = -ENFILE;

	cx_ib_add_optional_verbs(ibdev);
	if (ibdev->kept->name[0]) {
		ibdev->ib.use_cq_dim = ibdev->kept->use_cq_dim;
		err = cx_ib_register_as(ibdev, ibdev->kept->name);
	}
	if (err == -ENFILE)
		err = ib_register_device(&ibdev->ib, ibdev->family->name, &ibdev->dev->pdev->dev);
	return err;
}

static void cx_ib_register_stop(struct cx_ib_dev *ibdev)
{
	/* Only now can nobody change these. */
	ib_unregister_device(&ibdev->ib);
	strscpy(ibdev->kept->name, ibdev->ib.name, sizeof(ibdev->kept->name));
	ibdev->kept->use_cq_dim = ibdev->ib.use_cq_dim;
}

/* The RDMA core takes events only for a registered device. */
static int cx_ib_announce_start(struct cx_ib_dev *ibdev)
{
	WRITE_ONCE(ibdev->announcing, true);
	schedule_work(&ibdev->event_work);
	return 0;
}

static void cx_ib_announce_stop(struct cx_ib_dev *ibdev)
{
	/* Removal follows a death at once, and must not overtake the news of it. */
	if (cx_dead(ibdev->dev)) {
		schedule_work(&ibdev->event_work);
		flush_work(&ibdev->event_work);
		flush_workqueue(ib_wq);
		cx_ib_flush_settle(ibdev);
	}
	if (ibdev->kept->returns)
		cx_ib_quiesce(ibdev);
	WRITE_ONCE(ibdev->announcing, false);
	flush_work(&ibdev->event_work);
}

static const struct cx_ib_step {
	const char *name;
	int (*start)(struct cx_ib_dev *ibdev);
	void (*stop)(struct cx_ib_dev *ibdev);
} steps[] = {
	{ "allocate the port tables", cx_ib_ports_start, cx_ib_ports_stop },
	{ "listen for events", cx_ib_listen_start, cx_ib_listen_stop },
	{ "prepare the verbs", cx_ib_family_start, cx_ib_family_stop },
	{ "read the node's identity", cx_ib_query_node },
	{ "restore the node description", cx_ib_restore_node_desc },
	{ "follow the netdevs", cx_ib_netdevs_start, cx_ib_netdevs_stop },
	{ "register the RDMA device", cx_ib_register_start, cx_ib_register_stop },
	{ "look for new addresses", cx_ib_netdevs_rescan },
	{ "open the MAD agents", cx_ib_family_registered, cx_ib_family_unregistering },
	{ "announce events", cx_ib_announce_start, cx_ib_announce_stop },
};

static void cx_ib_undo_steps(struct cx_ib_dev *ibdev, unsigned int done)
{
	cx_begin_removal(ibdev->dev);
	cx_steps_undo(steps, &done, ibdev);
	cx_end_removal(ibdev->dev);
	ib_dealloc_device(&ibdev->ib);
}

static struct cx_ib_dev *cx_ib_dev_alloc(struct cx_dev *dev, const struct cx_ib_family *family)
{
	struct ib_device *ib = cx_alloc_ib_device(family->dev_size);
	struct cx_ib_dev *ibdev;

	if (!ib)
		return NULL;

	ib->dev.parent = &dev->pdev->dev;
	ib->node_type = RDMA_NODE_IB_CA;
	ib->phys_port_cnt = dev->caps.num_ports;
	ib->num_comp_vectors = dev->comp_vectors;
	ib->local_dma_lkey = dev->caps.reserved_lkey;
	/* The first table to name an op or a size wins. */
	ib_set_device_ops(ib, family->ops);
	ib_set_device_ops(ib, &cx_ib_ops);
	/* A family may create objects of its own before registration. */
	cx_ib_device_attr(dev, family, &ib->attrs);

	ibdev = to_cx_ibdev(ib);
	ibdev->dev = dev;
	ibdev->family = family;
	ibdev->end_lkey = CX_END_LKEY;
	mutex_init(&ibdev->desc_lock);
	mutex_init(&ibdev->cqs_lock);
	cx_ib_quiesce_init(ibdev);
	INIT_LIST_HEAD(&ibdev->kernel_cqs);
	INIT_WORK(&ibdev->event_work, cx_ib_event_work);
	INIT_WORK(&ibdev->flush_work, cx_ib_flush_work);
	return ibdev;
}

static int cx_ib_resume(struct cx_client *client)
{
	struct cx_ib_dev *ibdev = cx_ib_dev_alloc(client->dev, client->family);
	struct cx_ib_kept *kept = client->state;
	unsigned int done = 0;
	int err;

	if (!ibdev)
		return -ENOMEM;
	ibdev->kept = kept;

	err = cx_steps_run(steps, ARRAY_SIZE(steps), &done, ibdev, 0);
	if (err) {
		cx_err(client->dev, "cannot %s: %pe\n", steps[done].name, ERR_PTR(err));
		cx_ib_undo_steps(ibdev, done);
		return err;
	}
	kept->ibdev = ibdev;
	return 0;
}

static void cx_ib_suspend(struct cx_client *client, bool returns)
{
	struct cx_ib_kept *kept = client->state;

	kept->returns = returns;
	cx_ib_undo_steps(kept->ibdev, ARRAY_SIZE(steps));
}

static const struct auxiliary_device_id cx_ib_ids[] = {
#ifdef CONFIG_CONNECTX_MLX4
	{ "connectx_core.mlx4_ib", (kernel_ulong_t)&cx_ib_mlx4_family },
#endif
#ifdef CONFIG_CONNECTX_MLX5
	{ "connectx_core.mlx5_ib", (kernel_ulong_t)&cx_ib_mlx5_family },
#endif
	{}
};
MODULE_DEVICE_TABLE(auxiliary, cx_ib_ids);

static struct cx_client_driver cx_ib_driver = {
	CX_CLIENT_DRIVER(cx_ib_ids),
	.state_size = sizeof(struct cx_ib_kept),
	.resume = cx_ib_resume,
	.suspend = cx_ib_suspend,
};

static int __init cx_ib_init(void)
{
	int err = cx_ib_flusher_start();

	if (err)
		return err;
	err = cx_client_register(&cx_ib_driver);
	if (err)
		cx_ib_flusher_stop();
	return err;
}
module_init(cx_ib_init);

static void __exit cx_ib_exit(void)
{
	cx_client_unregister(&cx_ib_driver);
	cx_ib_flusher_stop();
}
module_exit(cx_ib_exit);

MODULE_DESCRIPTION("Mellanox ConnectX adapters: RDMA verbs");
MODULE_SOFTDEP("pre: connectx_eth");
MODULE_LICENSE("GPL");
