// SPDX-License-Identifier: GPL-2.0
/*
 * DEVX's event channels. A subscription joins a channel to an object, or to the ports.
 * The context's lock protects the subscriptions, and nests outside a channel's.
 * A channel is a file, so it can be read after its context is gone.
 */
#include <linux/poll.h>

#include "compat/eventfd.h"
#include "devx.h"

#define UVERBS_MODULE_NAME connectx_ib
#include <rdma/uverbs_named_ioctl.h>

#define SUBSCRIBE(name)		CX_DEVX_ATTR(SUBSCRIBE_EVENT_##name)
#define EVENT(name)		BIT_ULL(MLX5_EVENT_TYPE_##name)
#define OBJECT_EVENTS										\
	(EVENT(COMP) | EVENT(CQ_ERROR) | EVENT(COMM_EST) | EVENT(SQ_DRAINED) | EVENT(PATH_MIG) |	\
	 EVENT(PATH_MIG_FAILED) | EVENT(WQ_CATAS_ERROR) | EVENT(WQ_ACCESS_ERROR) |		\
	 EVENT(WQ_INVAL_REQ_ERROR) | EVENT(SRQ_LAST_WQE) | EVENT(SRQ_RQ_LIMIT) |		\
	 EVENT(SRQ_CATAS_ERROR))

/* Each is served with interrupts off, in memory that no process is charged for. */
#define MOST_SUBSCRIPTIONS	64	/* of one object */
#define MOST_UNREAD		16384	/* events in a channel */

struct cx_mlx5_channel {
	struct ib_uobject uobject;
	struct list_head subscriptions;
	bool cookies_only;		/* and each subscription's at most once */

	spinlock_t lock;		/* protects the rest */
	wait_queue_head_t readers;
	struct list_head unread;
	unsigned int count;
	bool overflowed;
	bool closed;
};

/* As a process reads it. */
struct cx_mlx5_record {
	u64 cookie;
	struct mlx5_eqe eqe;
};

struct cx_mlx5_notice {
	struct list_head node;
	struct cx_mlx5_record record;
};

struct cx_mlx5_subscription {
	struct list_head of_source;
	struct list_head of_channel;
	struct cx_mlx5_channel *channel;
	struct eventfd_ctx *eventfd;	/* signalled in place of the channel; or NULL */
	u64 events;
	struct cx_mlx5_notice own;	/* has the cookie, and is queued for cookies_only */
};

#define to_cx_mlx5_channel(p)	container_of(p, struct cx_mlx5_channel, uobject)

static struct cx_mlx5_notice *cx_mlx5_notice_new(struct cx_mlx5_subscription *subscription,
						 const struct mlx5_eqe *eqe)
{
	struct cx_mlx5_channel *channel = subscription->channel;
	struct cx_mlx5_notice *notice = NULL;

	if (channel->count < MOST_UNREAD)
		notice = kmalloc(sizeof(*notice), GFP_ATOMIC | __GFP_NOWARN);
	if (!notice) {
		channel->overflowed = true;
		return NULL;
	}
	notice->record = (struct cx_mlx5_record) { subscription->own.record.cookie, *eqe };
	channel->count++;
	return notice;
}

static void cx_mlx5_notice_drop(struct cx_mlx5_channel *channel, struct cx_mlx5_notice *notice)
{
	list_del_init(&notice->node);
	if (channel->cookies_only)
		return;
	channel->count--;
	kfree(notice);
}

static void cx_mlx5_notify(struct cx_mlx5_subscription *subscription, const struct mlx5_eqe *eqe)
{
	struct cx_mlx5_channel *channel = subscription->channel;
	struct cx_mlx5_notice *notice = &subscription->own;

	if (subscription->eventfd) {
		eventfd_signal(subscription->eventfd);
		return;
	}
	spin_lock(&channel->lock);
	if (!channel->cookies_only)
		notice = cx_mlx5_notice_new(subscription, eqe);
	else if (!list_empty(&notice->node))
		notice = NULL;
	if (notice)
		list_add_tail(&notice->node, &channel->unread);
	spin_unlock(&channel->lock);
	wake_up_interruptible(&channel->readers);
}

static void cx_mlx5_notify_all(struct cx_mlx5_ib_ucontext *ctx, struct list_head *source,
			       const struct mlx5_eqe *eqe)
{
	struct cx_mlx5_subscription *subscription;
	unsigned long flags;

	spin_lock_irqsave(&ctx->events.lock, flags);
	list_for_each_entry(subscription, source, of_source)
		if (eqe->type < BITS_PER_TYPE(u64) && subscription->events & BIT_ULL(eqe->type))
			cx_mlx5_notify(subscription, eqe);
	spin_unlock_irqrestore(&ctx->events.lock, flags);
}

/* The entry is made anew from what the core has checked: the event, and its queue. */
void cx_mlx5_devx_event(struct cx_object *obj, enum cx_object_event type)
{
	struct cx_mlx5_devx_object *object = container_of(obj, struct cx_mlx5_devx_object, obj);
	__be32 number = cpu_to_be32(cx_mlx5_name_number(object->name));
	struct mlx5_eqe eqe = { .type = type };

	if (type == CX_EV_COMPLETION) {
		eqe.data.comp.cqn = number;
	} else if (type == CX_EV_CQ_ERROR) {
		eqe.data.cq_err.cqn = number;
	} else {
		eqe.data.qp_srq.qp_srq_n = number;
		eqe.data.qp_srq.type = object->kind == CX_OBJECT_SRQ ? MLX5_EVENT_QUEUE_TYPE_RQ :
								       obj->number >> 24;
	}
	cx_mlx5_notify_all(object->ctx, &object->subscriptions, &eqe);
}

static const u8 cx_mlx5_port_subtypes[] = {
	[CX_EVENT_PORT_UP] = MLX5_PORT_CHANGE_SUBTYPE_ACTIVE,
	[CX_EVENT_PORT_DOWN] = MLX5_PORT_CHANGE_SUBTYPE_DOWN,
	[CX_EVENT_LID_CHANGE] = MLX5_PORT_CHANGE_SUBTYPE_LID,
	[CX_EVENT_PKEY_CHANGE] = MLX5_PORT_CHANGE_SUBTYPE_PKEY,
	[CX_EVENT_GID_CHANGE] = MLX5_PORT_CHANGE_SUBTYPE_GUID,
	[CX_EVENT_REREGISTER] = MLX5_PORT_CHANGE_SUBTYPE_CLIENT_REREG,
};

static void cx_mlx5_devx_port_event(struct cx_listener *listener, enum cx_event event,
				    struct cx_port *port)
{
	struct cx_mlx5_ib_ucontext *ctx = container_of(listener, typeof(*ctx), events.listener);
	const struct mlx5_eqe eqe = {
		.type = MLX5_EVENT_TYPE_PORT_CHANGE,
		.sub_type = cx_mlx5_port_subtypes[event],
		.data.port.port = port->number << 4,
	};

	cx_mlx5_notify_all(ctx, &ctx->events.of_ports, &eqe);
}

void cx_mlx5_devx_events_start(struct cx_mlx5_ib_ucontext *ctx)
{
	spin_lock_init(&ctx->events.lock);
	INIT_LIST_HEAD(&ctx->events.of_ports);
}

/* Few contexts ever ask, so only they are told. */
static void cx_mlx5_listen_to_ports(struct cx_mlx5_ib_ucontext *ctx)
{
	struct cx_listener *listener = &ctx->events.listener;

	if (xchg(&listener->event, cx_mlx5_devx_port_event))
		return;
	for (size_t event = 0; event < ARRAY_SIZE(cx_mlx5_port_subtypes); event++)
		__assign_bit(event, &listener->events, cx_mlx5_port_subtypes[event]);
	cx_subscribe(cx_dev_of(&ctx->base), listener);
}

void cx_mlx5_devx_events_stop(struct cx_mlx5_ib_ucontext *ctx)
{
	if (ctx->events.listener.event)
		cx_unsubscribe(cx_dev_of(&ctx->base), &ctx->events.listener);
}

static void cx_mlx5_subscription_free(struct cx_mlx5_subscription *subscription)
{
	if (subscription->eventfd)
		eventfd_ctx_put(subscription->eventfd);
	kfree(subscription);
}

static void cx_mlx5_unsubscribe(struct cx_mlx5_subscription *subscription)
{
	list_del(&subscription->of_source);
	list_del(&subscription->of_channel);
	spin_lock(&subscription->channel->lock);
	list_del(&subscription->own.node);
	spin_unlock(&subscription->channel->lock);
	cx_mlx5_subscription_free(subscription);
}

void cx_mlx5_devx_unsubscribe_all(struct cx_mlx5_devx_object *object)
{
	struct cx_mlx5_subscription *subscription, *next;

	spin_lock_irq(&object->ctx->events.lock);
	list_for_each_entry_safe(subscription, next, &object->subscriptions, of_source)
		cx_mlx5_unsubscribe(subscription);
	spin_unlock_irq(&object->ctx->events.lock);
}

static int cx_mlx5_take_events(struct cx_mlx5_subscription *subscription,
			       struct uverbs_attr_bundle *attrs, u64 offered)
{
	const u16 *types = uverbs_attr_get_alloced_ptr(attrs, SUBSCRIBE(TYPE_NUM_LIST));
	int count = uverbs_attr_ptr_get_array_size(attrs, SUBSCRIBE(TYPE_NUM_LIST), sizeof(*types));

	for (int i = 0; i < count; i++) {
		if (types[i] >= BITS_PER_TYPE(offered) || !(offered & BIT_ULL(types[i])))
			return cx_ib_refuse(attrs->context->device, -EINVAL,
					    "there is no event %#x to subscribe to", types[i]);
		subscription->events |= BIT_ULL(types[i]);
	}
	return min(count, 0);
}

static int cx_mlx5_take_destination(struct cx_mlx5_subscription *subscription,
				    struct uverbs_attr_bundle *attrs)
{
	bool has_cookie = uverbs_attr_is_valid(attrs, SUBSCRIBE(COOKIE));
	struct eventfd_ctx *eventfd;
	int fd, err;

	if (!uverbs_attr_is_valid(attrs, SUBSCRIBE(FD_NUM)))
		return has_cookie ?
		       uverbs_copy_from(&subscription->own.record.cookie, attrs, SUBSCRIBE(COOKIE)) : 0;
	if (has_cookie)
		return cx_ib_refuse(attrs->context->device, -EINVAL, "an eventfd takes no cookie");
	err = uverbs_copy_from(&fd, attrs, SUBSCRIBE(FD_NUM));
	if (err)
		return err;
	eventfd = eventfd_ctx_fdget(fd);
	if (!IS_ERR(eventfd))
		subscription->eventfd = eventfd;
	return PTR_ERR_OR_ZERO(eventfd);
}

static int cx_mlx5_subscribe(struct cx_mlx5_ib_ucontext *ctx, struct list_head *source,
			     struct cx_mlx5_subscription *subscription)
{
	unsigned int count = 0;
	struct list_head *at;

	spin_lock_irq(&ctx->events.lock);
	list_for_each(at, source)
		count++;
	if (count < MOST_SUBSCRIPTIONS) {
		list_add_tail(&subscription->of_source, source);
		list_add_tail(&subscription->of_channel, &subscription->channel->subscriptions);
	}
	spin_unlock_irq(&ctx->events.lock);
	return count < MOST_SUBSCRIPTIONS ? 0 : -ENOSPC;
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_SUBSCRIBE_EVENT)(struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_ib_ucontext *ctx = cx_mlx5_devx_context(attrs);
	struct cx_mlx5_subscription *subscription;
	struct cx_mlx5_devx_object *object = NULL;
	u64 offered = EVENT(PORT_CHANGE);
	int err;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (uverbs_attr_is_valid(attrs, SUBSCRIBE(OBJ_HANDLE))) {
		object = uverbs_attr_get_obj(attrs, SUBSCRIBE(OBJ_HANDLE));
		offered = object->obj.event ? OBJECT_EVENTS : 0;
	} else {
		cx_mlx5_listen_to_ports(ctx);
	}
	subscription = kzalloc(sizeof(*subscription), GFP_KERNEL_ACCOUNT);
	if (!subscription)
		return -ENOMEM;
	INIT_LIST_HEAD(&subscription->own.node);
	subscription->channel = to_cx_mlx5_channel(uverbs_attr_get_uobject(attrs, SUBSCRIBE(FD_HANDLE)));

	err = cx_mlx5_take_events(subscription, attrs, offered);
	if (!err)
		err = cx_mlx5_take_destination(subscription, attrs);
	if (!err)
		err = cx_mlx5_subscribe(ctx, object ? &object->subscriptions : &ctx->events.of_ports,
					subscription);
	if (err)
		cx_mlx5_subscription_free(subscription);
	return err;
}

/* Returns 0 with the oldest event, or why there is none. */
static int cx_mlx5_channel_take(struct cx_mlx5_channel *channel, struct cx_mlx5_record *record)
{
	struct cx_mlx5_notice *notice;
	int err = 0;

	spin_lock_irq(&channel->lock);
	notice = list_first_entry_or_null(&channel->unread, typeof(*notice), node);
	if (channel->closed) {
		err = -EIO;
	} else if (channel->overflowed) {
		channel->overflowed = false;
		err = -EOVERFLOW;
	} else if (notice) {
		*record = notice->record;
		cx_mlx5_notice_drop(channel, notice);
	} else {
		err = -EAGAIN;
	}
	spin_unlock_irq(&channel->lock);
	return err;
}

static int cx_mlx5_channel_wait(struct cx_mlx5_channel *channel, struct cx_mlx5_record *record)
{
	int err;

	return wait_event_interruptible(channel->readers,
					(err = cx_mlx5_channel_take(channel, record)) != -EAGAIN) ?: err;
}

static ssize_t cx_mlx5_channel_read(struct file *file, char __user *to, size_t room, loff_t *at)
{
	struct cx_mlx5_channel *channel = to_cx_mlx5_channel((struct ib_uobject *)file->private_data);
	struct cx_mlx5_record record;
	size_t size = channel->cookies_only ? sizeof(record.cookie) : sizeof(record);
	int err;

	if (room < size)
		return -EINVAL;
	err = cx_mlx5_channel_take(channel, &record);
	if (err == -EAGAIN && !(file->f_flags & O_NONBLOCK))
		err = cx_mlx5_channel_wait(channel, &record);
	if (err)
		return err;
	return copy_to_user(to, &record, size) ? -EFAULT : size;
}

static __poll_t cx_mlx5_channel_poll(struct file *file, struct poll_table_struct *table)
{
	struct cx_mlx5_channel *channel = to_cx_mlx5_channel((struct ib_uobject *)file->private_data);
	__poll_t ready = 0;

	poll_wait(file, &channel->readers, table);
	spin_lock_irq(&channel->lock);
	if (channel->closed)
		ready = EPOLLIN | EPOLLRDNORM | EPOLLRDHUP;
	else if (channel->overflowed || !list_empty(&channel->unread))
		ready = EPOLLIN | EPOLLRDNORM;
	spin_unlock_irq(&channel->lock);
	return ready;
}

static const struct file_operations cx_mlx5_channel_fops = {
	.release = uverbs_uobject_fd_release,
	.poll = cx_mlx5_channel_poll,
	.read = cx_mlx5_channel_read,
	.owner = THIS_MODULE,
};

static int
UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_ASYNC_EVENT_FD_ALLOC)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *uobject = uverbs_attr_get_uobject(attrs,
							     CX_DEVX_ATTR(ASYNC_EVENT_FD_ALLOC_HANDLE));
	struct cx_mlx5_channel *channel = to_cx_mlx5_channel(uobject);
	u32 flags;
	int err;

	err = uverbs_get_flags32(&flags, attrs, CX_DEVX_ATTR(ASYNC_EVENT_FD_ALLOC_FLAGS),
				 MLX5_IB_UAPI_DEVX_CR_EV_CH_FLAGS_OMIT_DATA);
	if (err)
		return err;
	channel->cookies_only = flags;
	INIT_LIST_HEAD(&channel->subscriptions);
	INIT_LIST_HEAD(&channel->unread);
	spin_lock_init(&channel->lock);
	init_waitqueue_head(&channel->readers);
	return PTR_ERR_OR_ZERO(cx_mlx5_devx_context(attrs));
}

/* Returns whether it found one. */
static bool cx_mlx5_channel_unsubscribe_one(struct cx_mlx5_channel *channel)
{
	struct cx_mlx5_ib_ucontext *ctx = to_cx_mlx5_ucontext(to_cx_ucontext(channel->uobject.context));
	struct cx_mlx5_subscription *first;

	spin_lock_irq(&ctx->events.lock);
	first = list_first_entry_or_null(&channel->subscriptions, typeof(*first), of_channel);
	if (first)
		cx_mlx5_unsubscribe(first);
	spin_unlock_irq(&ctx->events.lock);
	return first;
}

static void cx_mlx5_channel_close(struct ib_uobject *uobject, enum rdma_remove_reason why)
{
	struct cx_mlx5_channel *channel = to_cx_mlx5_channel(uobject);
	struct cx_mlx5_notice *notice, *next;

	while (cx_mlx5_channel_unsubscribe_one(channel))
		cond_resched();
	spin_lock_irq(&channel->lock);
	channel->closed = true;
	spin_unlock_irq(&channel->lock);
	wake_up_interruptible(&channel->readers);

	/* Nothing adds to the list now, and no reader looks at it. */
	list_for_each_entry_safe(notice, next, &channel->unread, node)
		cx_mlx5_notice_drop(channel, notice);
}

#define CHANNEL_HANDLE(name, access)							\
	UVERBS_ATTR_FD(CX_DEVX_ATTR(name), MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD,		\
		       UVERBS_ACCESS_##access, UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_ASYNC_EVENT_FD_ALLOC,
			    UVERBS_ATTR_FLAGS_IN(CX_DEVX_ATTR(ASYNC_EVENT_FD_ALLOC_FLAGS), u32,
						 UA_MANDATORY),
			    CHANNEL_HANDLE(ASYNC_EVENT_FD_ALLOC_HANDLE, NEW));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD,
			    UVERBS_TYPE_ALLOC_FD(sizeof(struct cx_mlx5_channel), cx_mlx5_channel_close,
						 &cx_mlx5_channel_fops, "[connectx_events]", O_RDONLY),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_ASYNC_EVENT_FD_ALLOC));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_SUBSCRIBE_EVENT,
			    CHANNEL_HANDLE(SUBSCRIBE_EVENT_FD_HANDLE, READ),
			    UVERBS_ATTR_PTR_IN(SUBSCRIBE(TYPE_NUM_LIST), UVERBS_ATTR_MIN_SIZE(sizeof(u16)),
					       UA_MANDATORY, UA_ALLOC_AND_COPY),
			    UVERBS_ATTR_IDR(SUBSCRIBE(OBJ_HANDLE), MLX5_IB_OBJECT_DEVX_OBJ,
					    UVERBS_ACCESS_READ),
			    UVERBS_ATTR_PTR_IN(SUBSCRIBE(FD_NUM), UVERBS_ATTR_TYPE(u32)),
			    UVERBS_ATTR_PTR_IN(SUBSCRIBE(COOKIE), UVERBS_ATTR_TYPE(u64)));

ADD_UVERBS_METHODS(subscribing, MLX5_IB_OBJECT_DEVX,
		   &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_SUBSCRIBE_EVENT));

const struct uapi_definition cx_mlx5_devx_event_uapi[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD,
				      UAPI_DEF_IS_OBJ_SUPPORTED(cx_mlx5_has_devx)),
	UAPI_DEF_CHAIN_OBJ_TREE(MLX5_IB_OBJECT_DEVX, &subscribing),
	{}
};
