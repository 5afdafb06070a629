// SPDX-License-Identifier: GPL-2.0
/* One start of firmware: the table of steps, from the first to the last and back. */
#include <linux/slab.h>

#include <connectx/steps.h>

#include "core/core.h"

/* RDMA devices are numbered in the order in which clients attach. */
static int cx_take_turn(struct cx_dev *dev)
{
	return READ_ONCE(cx_core(dev)->awaits_turn) ? -EPROBE_DEFER : 0;
}

static int cx_go_up(struct cx_dev *dev)
{
	const struct cx_caps *caps = &dev->caps;

	if (!cx_change_state(dev, CX_STARTING, CX_UP))
		return -ENODEV;

	cx_info(dev, "%s, firmware %u.%u.%u, %u port%s\n", dev->id->name,
		caps->fw_major, caps->fw_minor, caps->fw_patch, caps->num_ports,
		caps->num_ports == 1 ? "" : "s");
	return 0;
}

static const struct cx_step first_steps[] = {
	{ "claim the PCI function", cx_pci_start, cx_pci_stop },
	{ "make the doorbell record pool", cx_db_pool_start, cx_db_pool_stop },
};

static const struct cx_step last_steps[] = {
	{ "open completion event queues", NULL, cx_comp_eqs_stop },
	{ "look up queues for events", NULL, cx_objects_stop },
	{ "wait for the cards before it", cx_take_turn },
	{ "finish bring-up", cx_go_up },
	{ "compare with the last start", cx_report_changes },
	{ "fill debugfs", cx_debugfs_start, cx_debugfs_stop },
	{ "start the clock", cx_clock_start, cx_clock_stop },
	{ "follow the links", cx_links_start, cx_links_stop },
	{ "describe the ports to devlink", cx_devlink_ports_start, cx_devlink_ports_stop },
	{ "bring back its virtual functions", cx_vfs_start, cx_vfs_stop },
	{ "attach the clients", cx_clients_resume, cx_clients_suspend },
};

/* Nothing that was learnt of the card holds: firmware may have been replaced. */
static void cx_forget_start(struct cx_dev *dev)
{
	struct cx_start *start = cx_start(dev);

	memset(dev + 1, 0, dev->id->family->dev_size - sizeof(*dev));
	memset(start, 0, sizeof(*start));
	INIT_LIST_HEAD(&start->eqs);
	mutex_init(&start->eqs_lock);
	INIT_LIST_HEAD(&start->comp_eqs);
	mutex_init(&start->comp_lock);
	for (int kind = 0; kind < CX_OBJECT_KINDS; kind++)
		xa_init_flags(&start->objects[kind], XA_FLAGS_LOCK_IRQ);
	cx_pages_free(&cx_core(dev)->pages);
}

static int cx_before_step(struct cx_dev *dev)
{
	cx_core(dev)->refusal[0] = '\0';
	return cx_start_is_cancelled(dev) ? -ENODEV : 0;
}

static void cx_report_step(struct cx_dev *dev, const char *name, int err)
{
	const char *refusal = cx_core(dev)->refusal;

	if (err == -ERESTART || (err == -EPROBE_DEFER && !refusal[0]))
		return;
	if (err == -EPROBE_DEFER)
		cx_warn(dev, "cannot %s yet: %s\n", name, refusal);
	else if (refusal[0])
		cx_err(dev, "cannot %s: %s\n", name, refusal);
	else if (err == -ENODEV)
		cx_err(dev, "cannot %s: bring-up was cancelled, or the card failed\n", name);
	else
		cx_err(dev, "cannot %s: %pe\n", name, ERR_PTR(err));
}

static int cx_run_steps(struct cx_dev *dev)
{
	bool waiting = !cx_change_state(dev, CX_DOWN, CX_STARTING);
	struct cx_core *core = cx_core(dev);
	unsigned int first = core->steps_done;
	int err = -ENODEV;

	if (!waiting)
		cx_forget_start(dev);
	core->refusal[0] = '\0';
	if (!waiting || !cx_dead(dev))
		err = cx_steps_run(core->steps, core->num_steps, &core->steps_done, dev,
				   cx_before_step(dev));

	/* A step that is still waiting has said so before. */
	if (err && !(err == -EPROBE_DEFER && waiting && core->steps_done == first))
		cx_report_step(dev, core->steps[core->steps_done].name, err);
	return err;
}

/* After -EPROBE_DEFER, the next call goes on where this one stopped. */
int cx_dev_start(struct cx_dev *dev)
{
	int err;

	do {
		err = cx_run_steps(dev);
		if (err && err != -EPROBE_DEFER)
			cx_dev_stop(dev);
	} while (err == -ERESTART);
	return err;
}

void cx_dev_stop(struct cx_dev *dev)
{
	cx_change_state(dev, CX_STARTING, CX_STOPPING);
	cx_change_state(dev, CX_UP, CX_STOPPING);

	cx_begin_removal(dev);
	cx_steps_undo(cx_core(dev)->steps, &cx_core(dev)->steps_done, dev);
	cx_end_removal(dev);

	cx_change_state(dev, CX_STOPPING, CX_DOWN);
	cx_change_state(dev, CX_DEAD, CX_DOWN);
}

static int cx_join_steps(struct cx_core *core, const struct cx_family *family)
{
	struct cx_step *at;

	core->num_steps = ARRAY_SIZE(first_steps) + family->num_steps + ARRAY_SIZE(last_steps);
	at = kcalloc(core->num_steps, sizeof(*at), GFP_KERNEL);
	if (!at)
		return -ENOMEM;
	core->steps = at;
	memcpy(at, first_steps, sizeof(first_steps));
	at += ARRAY_SIZE(first_steps);
	memcpy(at, family->steps, family->num_steps * sizeof(*at));
	memcpy(at + family->num_steps, last_steps, sizeof(last_steps));
	return 0;
}

struct cx_dev *cx_dev_alloc(const struct cx_identity *id)
{
	struct cx_core *core = kvzalloc(offsetof(struct cx_core, dev) + id->family->dev_size,
					GFP_KERNEL);

	if (!core)
		return NULL;
	if (cx_join_steps(core, id->family)) {
		kvfree(core);
		return NULL;
	}

	core->dev.id = id;
	spin_lock_init(&core->state_lock);
	spin_lock_init(&core->listeners_lock);
	mutex_init(&core->vfs.lock);
	INIT_LIST_HEAD(&core->listeners);
	INIT_LIST_HEAD(&core->pages);
	cx_forget_start(&core->dev);
	return &core->dev;
}
EXPORT_SYMBOL_IF_KUNIT(cx_dev_alloc);

void cx_dev_free(struct cx_dev *dev)
{
	struct cx_core *core = cx_core(dev);

	cx_pages_free(&core->pages);
	kvfree(core->vfs.settings);
	kfree(core->last_start);
	kfree(core->config);
	kfree(core->steps);
	kfree(dev->ports);
	kvfree(core);
}
EXPORT_SYMBOL_IF_KUNIT(cx_dev_free);
