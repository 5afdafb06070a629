// SPDX-License-Identifier: GPL-2.0
/* Ports that can be InfiniBand or Ethernet: who chooses the type, and how it changes. */
#include <linux/slab.h>
#include <net/devlink.h>
#include <rdma/ib_verbs.h>

#include "core/core.h"

/**
 * DOC: Port types
 *
 * A port of an mlx4 card may be InfiniBand or Ethernet. ``devlink port set`` or
 * a write to ``mlx4_portN`` chooses, or leaves it to the cable: while such a
 * port's link is down, the card senses what is plugged in every three seconds.
 * That is slow on an empty port, so it is done without the devlink lock.
 *
 * A change of type, or of the InfiniBand MTU in ``mlx4_portN_mtu``, detaches the
 * clients and attaches them again, so both ports' users see the device go and
 * come back. The card is not reset. If firmware refuses, the old settings stay.
 * The choices outlast recovery and suspend.
 */

#define SENSE_PERIOD	(3 * HZ)

enum { TYPE_FILE, MTU_FILE, VFS_FILE, FILES_PER_PORT };

struct cx_port_file {
	struct device_attribute attr;	/* has a name once it is in sysfs */
	struct cx_port_types *owner;
	u8 number;
	char name[sizeof("mlx4_port255_mtu")];
};

/* Changed under the device's lock. */
struct cx_port_choice {
	u8 asked;			/* refused, until the other port agrees */
	u8 chosen;			/* the last request that was granted */
	u8 mtu;				/* enum ib_mtu */

	/* Copies from the port table, which bring-up replaces under their readers. */
	u8 type;
	bool senses;
	u16 vfs;

	struct cx_port_file files[FILES_PER_PORT];
};

struct cx_port_types {
	struct cx_dev *dev;
	struct cx_port_choice port[CX_MAX_PORTS];
	unsigned long links_up;		/* bit N: port N needs no sensing */
	bool open;			/* the clients are ours to detach */
	struct cx_listener listener;
	struct delayed_work sense_work;
	struct mutex sense_lock;	/* held while the card senses; inside the device's */
};

static const char * const cx_type_words[] = {
	[CX_PORT_IB] = "ib", [CX_PORT_ETH] = "eth", [CX_PORT_AUTO] = "auto",
};

static const char *cx_type_name(u8 type)
{
	return type == CX_PORT_IB ? "InfiniBand" : "Ethernet";
}

/* The largest InfiniBand MTU that both the card and the administrator allow. */
u32 cx_port_ib_mtu(struct cx_dev *dev, const struct cx_port *port)
{
	return min_t(u32, port->ib_mtu, cx_core(dev)->port_types->port[port->number - 1].mtu);
}

static void cx_publish_types(struct cx_port_types *pt)
{
	const struct cx_port *port;

	/* A port that new firmware lacks keeps its files. */
	for (u32 number = 1; number <= CX_MAX_PORTS; number++)
		if (!test_bit(number, &pt->dev->active_ports))
			WRITE_ONCE(pt->port[number - 1].type, CX_PORT_NONE);

	cx_for_each_active_port(pt->dev, port) {
		struct cx_port_choice *choice = &pt->port[port->number - 1];

		WRITE_ONCE(choice->type, port->type);
		WRITE_ONCE(choice->vfs, port->vfs);
		WRITE_ONCE(choice->senses, port->possible_types == CX_PORT_AUTO);
	}
}

/* Exchanges the ports' types and MTUs with those given, and tells firmware. */
static int cx_swap_settings(struct cx_port_types *pt, u8 *types, u8 *mtus)
{
	struct cx_dev *dev = pt->dev;
	struct cx_port *port;

	cx_for_each_active_port(dev, port) {
		swap(port->type, types[port->number - 1]);
		swap(pt->port[port->number - 1].mtu, mtus[port->number - 1]);
		cx_forget_link(dev, port->number);
	}
	return dev->id->family->apply_ports(dev);
}

static int cx_restart_ports(struct cx_port_types *pt, u8 *types, u8 *mtus)
{
	struct cx_dev *dev = pt->dev;
	const struct cx_port *port;
	int err;

	cx_clients_suspend(dev);
	cx_devlink_show_types(dev, false);

	mutex_lock(&pt->sense_lock);
	err = cx_swap_settings(pt, types, mtus);
	if (err) {
		cx_err(dev, "the ports keep their settings: firmware refused the new ones (%pe)\n",
		       ERR_PTR(err));
		cx_swap_settings(pt, types, mtus);
	}
	mutex_unlock(&pt->sense_lock);

	cx_for_each_active_port(dev, port)
		if (!err && port->type != types[port->number - 1])
			cx_info(dev, "port %u is now %s\n", port->number, cx_type_name(port->type));
	cx_publish_types(pt);
	cx_devlink_show_types(dev, true);
	if (pt->open)
		cx_reset_on_error(dev, cx_clients_resume(dev), "attaching the clients");
	return err;
}

/* Both arrays have an entry for each port, in which 0 keeps what it has. */
static int cx_change_ports(struct cx_port_types *pt, const u8 *new_types, const u8 *new_mtus)
{
	u8 types[CX_MAX_PORTS] = {}, mtus[CX_MAX_PORTS] = {};
	struct cx_dev *dev = pt->dev;
	const struct cx_port *port;
	bool changed = false;
	int err;

	devl_assert_locked(cx_devlink(dev));
	cx_for_each_active_port(dev, port) {
		unsigned int i = port->number - 1;

		types[i] = new_types[i] ?: port->type;
		mtus[i] = new_mtus[i] ?: pt->port[i].mtu;
		changed |= mtus[i] != pt->port[i].mtu;
	}
	cx_core(dev)->refusal[0] = '\0';
	err = dev->id->family->plan_ports(dev, types);
	if (err)
		return err;

	cx_for_each_active_port(dev, port)
		changed |= port->type != types[port->number - 1];
	return changed ? cx_restart_ports(pt, types, mtus) : 0;
}

static const u8 cx_unchanged[CX_MAX_PORTS];

static bool cx_needs_sensing(struct cx_port_types *pt, u32 number)
{
	return READ_ONCE(pt->open) && READ_ONCE(pt->port[number - 1].senses) &&
	       !test_bit(number, &pt->links_up) && !cx_dead(pt->dev);
}

static void cx_sense_later(struct cx_port_types *pt)
{
	for (u32 number = 1; number <= CX_MAX_PORTS; number++)
		if (cx_needs_sensing(pt, number))
			queue_delayed_work(cx_service_queue, &pt->sense_work, SENSE_PERIOD);
}

/* The new type that the cable of port @number calls for, or CX_PORT_NONE. */
static u8 cx_sense_port(struct cx_port_types *pt, u32 number)
{
	struct cx_dev *dev = pt->dev;
	u8 type = CX_PORT_NONE;

	mutex_lock(&pt->sense_lock);
	if (cx_needs_sensing(pt, number))
		type = dev->id->family->sense_port(dev, cx_port(dev, number));
	mutex_unlock(&pt->sense_lock);
	return type == READ_ONCE(pt->port[number - 1].type) ? CX_PORT_NONE : type;
}

static void cx_sense_work(struct work_struct *work)
{
	struct cx_port_types *pt = container_of(work, typeof(*pt), sense_work.work);
	u8 types[CX_MAX_PORTS];
	u32 number;

	for (number = 1; number <= CX_MAX_PORTS; number++)
		types[number - 1] = cx_sense_port(pt, number);

	if (memcmp(types, cx_unchanged, sizeof(types))) {
		cx_lock(pt->dev);
		/* Meanwhile a type may have been chosen, or the card stopped. */
		for (number = 1; number <= CX_MAX_PORTS; number++)
			if (!cx_needs_sensing(pt, number))
				types[number - 1] = CX_PORT_NONE;
		if (pt->open)
			cx_change_ports(pt, types, cx_unchanged);
		cx_unlock(pt->dev);
	}
	cx_sense_later(pt);
}

static void cx_port_listener(struct cx_listener *listener, enum cx_event event,
			     struct cx_port *port)
{
	struct cx_port_types *pt = container_of(listener, typeof(*pt), listener);

	assign_bit(port->number, &pt->links_up, event == CX_EVENT_PORT_UP);
	cx_sense_later(pt);
}

static void cx_follow_choices(struct cx_port_types *pt)
{
	struct cx_port *port;

	cx_for_each_active_port(pt->dev, port)
		if (pt->port[port->number - 1].chosen)
			port->possible_types = pt->port[port->number - 1].chosen;
	cx_publish_types(pt);
}

/* Tries all requests at once, as ports that must be alike are set in turn. */
static int cx_grant_requests(struct cx_port_types *pt)
{
	u8 types[CX_MAX_PORTS];
	int i, err;

	for (i = 0; i < CX_MAX_PORTS; i++)
		types[i] = pt->port[i].asked;
	err = cx_change_ports(pt, types, cx_unchanged);
	if (err && cx_core(pt->dev)->refusal[0])
		return -EOPNOTSUPP;

	for (i = 0; i < CX_MAX_PORTS; i++) {
		if (!err && types[i])
			pt->port[i].chosen = types[i];
		pt->port[i].asked = CX_PORT_NONE;
	}
	cx_follow_choices(pt);
	return err;
}

/* The port, if its settings can be changed now. */
static struct cx_port *cx_port_in_service(struct cx_port_types *pt, u32 number)
{
	devl_assert_locked(cx_devlink(pt->dev));
	if (!pt->open || cx_dead(pt->dev) || !test_bit(number, &pt->dev->active_ports))
		return NULL;
	return cx_port(pt->dev, number);
}

/*
 * With the device's lock held. Neither devlink nor sysfs can pass on why a type
 * is refused, so that goes to the log. Sensing follows once the lock is free.
 */
int cx_port_set_type(struct cx_dev *dev, u32 number, enum cx_port_type type)
{
	struct cx_port_types *pt = cx_core(dev)->port_types;
	const struct cx_port *port = cx_port_in_service(pt, number);
	int err;

	if (!port)
		return -ENODEV;
	if (!dev->id->family->plan_ports || port->supported_types != CX_PORT_AUTO) {
		if (type == port->type)
			return 0;
		cx_err(dev, "port %u can only be %s; its firmware is configured so, which mstconfig may change\n",
		       number, cx_type_name(port->type));
		return -EOPNOTSUPP;
	}

	pt->port[number - 1].asked = type;
	err = cx_grant_requests(pt);
	if (err && cx_core(dev)->refusal[0])
		cx_err(dev, "cannot change the type of port %u: %s\n", number,
		       cx_core(dev)->refusal);
	if (type != CX_PORT_AUTO)
		return err;

	pt->port[number - 1].asked = CX_PORT_NONE;
	if (!err)
		mod_delayed_work(cx_service_queue, &pt->sense_work, 0);
	return err;
}

static int cx_port_set_mtu(struct cx_port_types *pt, u32 number, enum ib_mtu mtu)
{
	const struct cx_port *port = cx_port_in_service(pt, number);
	u8 mtus[CX_MAX_PORTS] = {};

	if (!port)
		return -ENODEV;
	if (port->type != CX_PORT_IB) {
		cx_err(pt->dev, "port %u is Ethernet; set the MTU of its netdev instead\n", number);
		return -EINVAL;
	}
	mtus[number - 1] = mtu;
	return cx_change_ports(pt, cx_unchanged, mtus);
}

#define to_cx_port_file(a)	container_of(a, struct cx_port_file, attr)

static ssize_t cx_type_show(struct device *device, struct device_attribute *attr, char *buf)
{
	const struct cx_port_file *file = to_cx_port_file(attr);
	const struct cx_port_choice *choice = &file->owner->port[file->number - 1];
	const char *word = cx_type_words[READ_ONCE(choice->type)];

	if (!word)
		return -ENODEV;
	if (READ_ONCE(choice->senses))
		return sysfs_emit(buf, "auto (%s)\n", word);
	return sysfs_emit(buf, "%s\n", word);
}

static ssize_t cx_type_store(struct device *device, struct device_attribute *attr,
			     const char *buf, size_t count)
{
	const struct cx_port_file *file = to_cx_port_file(attr);
	struct cx_port_types *pt = file->owner;
	int type = CX_PORT_IB;
	int err;

	while (type <= CX_PORT_AUTO && !sysfs_streq(buf, cx_type_words[type]))
		type++;
	if (type > CX_PORT_AUTO) {
		cx_err(pt->dev, "%s takes ib, eth or auto\n", file->name);
		return -EINVAL;
	}

	cx_lock(pt->dev);
	err = cx_port_set_type(pt->dev, file->number, type);
	cx_unlock(pt->dev);
	if (err)
		return err;
	/* Scripts go on to use the port, so it must have its type by then. */
	if (type == CX_PORT_AUTO)
		flush_delayed_work(&pt->sense_work);
	return count;
}

static ssize_t cx_mtu_show(struct device *device, struct device_attribute *attr, char *buf)
{
	const struct cx_port_file *file = to_cx_port_file(attr);
	enum ib_mtu mtu = READ_ONCE(file->owner->port[file->number - 1].mtu);

	return sysfs_emit(buf, "%d\n", ib_mtu_enum_to_int(mtu));
}

static ssize_t cx_mtu_store(struct device *device, struct device_attribute *attr,
			    const char *buf, size_t count)
{
	const struct cx_port_file *file = to_cx_port_file(attr);
	struct cx_port_types *pt = file->owner;
	int bytes, err;

	if (kstrtoint(buf, 0, &bytes) || ib_mtu_enum_to_int(ib_mtu_int_to_enum(bytes)) != bytes) {
		cx_err(pt->dev, "%s takes 256, 512, 1024, 2048 or 4096\n", file->name);
		return -EINVAL;
	}

	cx_lock(pt->dev);
	err = cx_port_set_mtu(pt, file->number, ib_mtu_int_to_enum(bytes));
	cx_unlock(pt->dev);
	return err ? err : count;
}

static ssize_t cx_vfs_show(struct device *device, struct device_attribute *attr, char *buf)
{
	const struct cx_port_file *file = to_cx_port_file(attr);

	return sysfs_emit(buf, "%u\n", READ_ONCE(file->owner->port[file->number - 1].vfs));
}

static int cx_add_port_file(struct cx_port_types *pt, u32 number, unsigned int kind)
{
	/* Each name follows the port's. */
	static const struct device_attribute models[FILES_PER_PORT] = {
		[TYPE_FILE] = { .attr = { "", 0644 }, .show = cx_type_show, .store = cx_type_store },
		[MTU_FILE] = { .attr = { "_mtu", 0644 }, .show = cx_mtu_show, .store = cx_mtu_store },
		[VFS_FILE] = { .attr = { "_vfs", 0444 }, .show = cx_vfs_show },
	};
	struct cx_port_file *file = &pt->port[number - 1].files[kind];
	int err;

	if (file->attr.attr.name || (kind == VFS_FILE && !cx_core(pt->dev)->vfs.counts.all))
		return 0;
	snprintf(file->name, sizeof(file->name), "%s_port%u%s", pt->dev->id->family->name,
		 number, models[kind].attr.name);
	file->owner = pt;
	file->number = number;
	file->attr = models[kind];
	file->attr.attr.name = file->name;
	sysfs_attr_init(&file->attr.attr);

	err = device_create_file(&pt->dev->pdev->dev, &file->attr);
	if (err)
		file->attr.attr.name = NULL;
	return err;
}

/* Writers wait for the device's lock, so the files stay until nobody holds that. */
static int cx_add_port_files(struct cx_port_types *pt)
{
	const struct cx_port *port;
	int err;

	cx_for_each_active_port(pt->dev, port) {
		for (unsigned int kind = 0; kind < FILES_PER_PORT; kind++) {
			err = cx_add_port_file(pt, port->number, kind);
			if (err)
				return err;
		}
	}
	return 0;
}

/* New firmware may no longer allow a choice, and the port is then as it says. */
static void cx_restore_choices(struct cx_port_types *pt)
{
	u8 types[CX_MAX_PORTS] = {};
	const struct cx_port *port;

	cx_for_each_active_port(pt->dev, port) {
		struct cx_port_choice *choice = &pt->port[port->number - 1];

		if (port->supported_types != CX_PORT_AUTO)
			choice->chosen = CX_PORT_NONE;
		/* A port that was absent has no type to keep. */
		if (choice->chosen)
			types[port->number - 1] = choice->type ?: choice->chosen;
	}
	if (cx_change_ports(pt, types, cx_unchanged))
		cx_publish_types(pt);
	else
		cx_follow_choices(pt);
}

int cx_port_types_start(struct cx_dev *dev)
{
	struct cx_port_types *pt = cx_core(dev)->port_types;
	int err;

	if (dev->id->family->plan_ports) {
		cx_restore_choices(pt);
		err = cx_add_port_files(pt);
		if (err)
			return err;
	}
	pt->links_up = 0;
	WRITE_ONCE(pt->open, true);
	cx_subscribe(dev, &pt->listener);
	cx_sense_later(pt);
	return 0;
}

/* The work may wait for our caller's lock, so it is left to find nothing to do. */
void cx_port_types_stop(struct cx_dev *dev)
{
	struct cx_port_types *pt = cx_core(dev)->port_types;

	cx_unsubscribe(dev, &pt->listener);
	mutex_lock(&pt->sense_lock);
	WRITE_ONCE(pt->open, false);
	for (int i = 0; i < CX_MAX_PORTS; i++)
		pt->port[i].asked = CX_PORT_NONE;
	mutex_unlock(&pt->sense_lock);
}

int cx_port_types_create(struct cx_dev *dev)
{
	struct cx_port_types *pt = kzalloc(sizeof(*pt), GFP_KERNEL);

	if (!pt)
		return -ENOMEM;
	pt->dev = dev;
	for (int i = 0; i < CX_MAX_PORTS; i++)
		pt->port[i].mtu = IB_MTU_4096;
	pt->listener.events = CX_LINK_EVENTS;
	pt->listener.event = cx_port_listener;
	INIT_DELAYED_WORK(&pt->sense_work, cx_sense_work);
	mutex_init(&pt->sense_lock);
	cx_core(dev)->port_types = pt;
	return 0;
}

/* Without the device's lock, for which a file's writer and the work may wait. */
void cx_port_types_destroy(struct cx_dev *dev)
{
	struct cx_port_types *pt = cx_core(dev)->port_types;

	for (int i = 0; i < CX_MAX_PORTS; i++)
		for (int kind = 0; kind < FILES_PER_PORT; kind++)
			if (pt->port[i].files[kind].attr.attr.name)
				device_remove_file(&dev->pdev->dev, &pt->port[i].files[kind].attr);
	cancel_delayed_work_sync(&pt->sense_work);
	kfree(pt);
}
