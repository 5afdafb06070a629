// SPDX-License-Identifier: GPL-2.0
/* Serving virtual functions, for one start of firmware, and the administrator's view. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "pf.h"

static struct cx_mlx4_vport *cx_mlx4_vport_at(struct cx_dev *dev, u16 place)
{
	return cx_mlx4_vport_on(&cx_mlx4_priv_of(dev)->pf->vf[place / CX_VF_PORTS],
				place % CX_VF_PORTS + 1);
}

static void cx_mlx4_show_quota(struct seq_file *s, const struct cx_mlx4_vf *vf, const char *name,
			       const char *suffix, const struct cx_mlx4_quota *quota)
{
	seq_printf(s, "vf %u %s%s: %u/%u\n", vf->function - 1, name, suffix, quota->used, quota->limit);
}

static int cx_mlx4_resources_show(struct seq_file *s, void *unused)
{
	struct cx_mlx4_pf *pf = s->private;

	guard(mutex)(&pf->lock);
	cx_mlx4_for_each_vf(pf, vf) {
		for (int type = 0; type < CX_MLX4_RES_TYPES; type++)
			if (cx_mlx4_res_names[type])
				cx_mlx4_show_quota(s, vf, cx_mlx4_res_names[type], "", &vf->quota[type]);
		cx_mlx4_show_quota(s, vf, "group", "", &vf->groups);
		cx_mlx4_for_each_vport(vf, vport) {
			const char port[] = { '0' + vport->port, '\0' };

			cx_mlx4_show_quota(s, vf, "mac", port, &vport->l2[CX_MLX4_MACS]);
			cx_mlx4_show_quota(s, vf, "vlan", port, &vport->l2[CX_MLX4_VLANS]);
		}
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(cx_mlx4_resources);

static void cx_mlx4_pf_link_event(struct cx_listener *listener, enum cx_event event,
				  struct cx_port *port)
{
	struct cx_mlx4_pf *pf = container_of(listener, struct cx_mlx4_pf, listener);

	cx_mlx4_for_each_vf(pf, vf)
		if (cx_mlx4_vport_on(vf, port->number))
			set_bit(0, &cx_mlx4_vport_on(vf, port->number)->link_news);
	queue_work(pf->queue, &pf->work);
}

static int cx_mlx4_pf_get_means(struct cx_mlx4_pf *pf)
{
	const struct cx_mlx4_fw *fw = &pf->priv->fw;
	struct cx_dev *dev = &pf->priv->mdev.dev;
	int err;

	pf->queue = alloc_ordered_workqueue("connectx_vfs", 0);
	if (!pf->queue)
		return -ENOMEM;
	err = cx_mlx4_mailbox_alloc(dev, &pf->vhcr);
	if (!err)
		err = cx_mlx4_mailbox_alloc(dev, &pf->mailbox);
	if (!err)
		err = cx_mlx4_map_register(dev, "channels", fw->channel_bar, fw->channel_offset,
					   MLX4_MFUNC_MAX * CX_MLX4_CHANNEL_SIZE, &pf->channels);
	return err;
}

static int cx_mlx4_vport_start(struct cx_mlx4_vport *vport, const struct cx_vf_settings *settings)
{
	struct cx_mlx4_dev *mdev = vport->vf->mdev;
	int err;

	err = cx_mlx4_res_alloc(mdev, CX_MLX4_QP, &vport->proxy);
	if (err)
		return err;
	err = cx_mlx4_res_alloc(mdev, CX_MLX4_QP, &vport->tunnel);
	if (err)
		return err;
	guard(mutex)(&vport->vf->pf->lock);
	return cx_mlx4_vport_apply(vport, settings);
}

static void cx_mlx4_vport_stop(struct cx_mlx4_vport *vport)
{
	static const struct cx_vf_settings nothing;

	cx_mlx4_vport_apply(vport, &nothing);
	if (vport->proxy)
		cx_mlx4_res_free(vport->vf->mdev, CX_MLX4_QP, vport->proxy);
	if (vport->tunnel)
		cx_mlx4_res_free(vport->vf->mdev, CX_MLX4_QP, vport->tunnel);
}

/* Of one that nothing calls any more, however far it got. */
static void cx_mlx4_pf_free(struct cx_mlx4_pf *pf)
{
	struct cx_dev *dev = &pf->priv->mdev.dev;

	if (pf->queue)
		destroy_workqueue(pf->queue);
	if (pf->channels && cx_pci_present(dev))
		cx_mlx4_pf_break_channels(pf);
	cx_mlx4_for_each_vf(pf, vf) {
		guard(mutex)(&pf->lock);
		cx_mlx4_vf_clean_up(vf);
		cx_mlx4_vf_abandon(vf);
		cx_mlx4_for_each_vport(vf, vport)
			cx_mlx4_vport_stop(vport);
	}
	if (pf->channels)
		pci_iounmap(dev->pdev, pf->channels);
	cx_mlx4_mailbox_free(dev, &pf->mailbox);
	cx_mlx4_mailbox_free(dev, &pf->vhcr);
	kvfree(pf);
}

static struct cx_mlx4_pf *cx_mlx4_pf_alloc(struct cx_dev *dev, const struct cx_vf_counts *counts)
{
	struct cx_mlx4_pf *pf = kvzalloc(struct_size(pf, vf, counts->all), GFP_KERNEL);

	if (!pf)
		return NULL;
	pf->priv = cx_mlx4_priv_of(dev);
	pf->count = counts->all;
	mutex_init(&pf->lock);
	mutex_init(&pf->ports_lock);
	INIT_WORK(&pf->work, cx_mlx4_pf_work);
	pf->listener.events = CX_LINK_EVENTS;
	pf->listener.event = cx_mlx4_pf_link_event;
	/* As our own netdev starts, should there be none. */
	for (int i = 0; i < MLX4_MAX_PORTS; i++)
		pf->port[i].settings = (struct cx_mlx4_eth_settings){ ETH_DATA_LEN, true, true };
	for (u16 vf = 0; vf < pf->count; vf++) {
		struct cx_mlx4_port_map map = cx_mlx4_map_ports(dev, counts, vf);

		cx_mlx4_vf_init(pf, vf, &map);
	}
	return pf;
}

static void cx_mlx4_pf_publish(struct cx_mlx4_priv *priv, struct cx_mlx4_pf *pf)
{
	spin_lock_irq(&priv->control_eq.lock);
	priv->pf = pf;
	spin_unlock_irq(&priv->control_eq.lock);
}

static void cx_mlx4_pf_stop(struct cx_dev *dev)
{
	struct cx_mlx4_pf *pf = cx_mlx4_priv_of(dev)->pf;

	debugfs_remove(pf->debugfs);
	cx_unsubscribe(dev, &pf->listener);
	cx_mlx4_pf_publish(pf->priv, NULL);
	cx_mlx4_pf_free(pf);
}

static int cx_mlx4_pf_start(struct cx_dev *dev, u16 count, const struct cx_vf_settings *settings)
{
	const struct cx_vf_counts *counts = &cx_core(dev)->vfs.counts;
	struct cx_mlx4_pf *pf;
	int err;

	/* A reset may have brought other firmware, or another type of port. */
	err = cx_mlx4_check_vfs(dev, counts);
	if (err)
		return err;
	pf = cx_mlx4_pf_alloc(dev, counts);
	if (!pf)
		return -ENOMEM;

	err = cx_mlx4_pf_get_means(pf);
	cx_mlx4_for_each_vf(pf, vf)
		cx_mlx4_for_each_vport(vf, vport)
			err = err ?: cx_mlx4_vport_start(vport, &settings[cx_vf_place(vf - pf->vf,
										      vport->port)]);
	if (err) {
		cx_mlx4_pf_free(pf);
		return err;
	}

	cx_mlx4_pf_break_channels(pf);
	cx_mlx4_pf_publish(pf->priv, pf);
	cx_subscribe(dev, &pf->listener);
	pf->debugfs = debugfs_create_file("vf_resources", 0400, cx_core(dev)->debugfs, pf,
					  &cx_mlx4_resources_fops);
	queue_work(pf->queue, &pf->work);
	err = cx_mlx4_pf_arm(pf);
	if (err)
		cx_mlx4_pf_stop(dev);
	return err;
}

static int cx_mlx4_pf_apply(struct cx_dev *dev, u16 place, const struct cx_vf_settings *to)
{
	struct cx_mlx4_vport *vport = cx_mlx4_vport_at(dev, place);
	struct cx_mlx4_pf *pf = vport->vf->pf;

	guard(mutex)(&pf->lock);
	if (to->link_state != vport->settings.link_state) {
		set_bit(0, &vport->link_news);
		queue_work(pf->queue, &pf->work);
	}
	return cx_mlx4_vport_apply(vport, to);
}

/* The card counts only by the counters that the function's QPs name. */
static int cx_mlx4_pf_read_stats(struct cx_dev *dev, u16 place, struct ifla_vf_stats *stats)
{
	struct cx_mlx4_vport *vport = cx_mlx4_vport_at(dev, place);
	struct cx_mlx4_traffic traffic;
	struct cx_mlx4_held *counter;
	unsigned long number;
	int err;

	guard(mutex)(&vport->vf->pf->lock);
	xa_for_each(&vport->vf->held[CX_MLX4_RES_COUNTER], number, counter) {
		if (counter->vport != vport)
			continue;
		err = cx_mlx4_traffic_query(to_cx_mlx4(dev), number, &traffic);
		if (err)
			return err;
		stats->rx_packets += traffic.rx_packets;
		stats->rx_bytes += traffic.rx_bytes;
		stats->tx_packets += traffic.tx_packets;
		stats->tx_bytes += traffic.tx_bytes;
	}
	return 0;
}

const struct cx_sriov_ops cx_mlx4_sriov_ops = {
	.check = cx_mlx4_check_vfs,
	.start = cx_mlx4_pf_start,
	.stop = cx_mlx4_pf_stop,
	.apply = cx_mlx4_pf_apply,
	.read_stats = cx_mlx4_pf_read_stats,
};
