/* SPDX-License-Identifier: GPL-2.0 */
/* An Ethernet port, and what a family gives the common netdev. */
#ifndef CX_ETH_H
#define CX_ETH_H

#include <linux/dim.h>
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/netdevice.h>
#include <net/dcbnl.h>

#include <connectx/device.h>
#include <connectx/dma.h>
#include <connectx/event.h>
#include <connectx/link.h>

#include "compat/compat.h"

/**
 * DOC: Ethernet
 *
 * RoCE needs a netdev on each port, for its addresses and to find its peers,
 * but its packets do not pass through that netdev's queues. The common half owns
 * the netdev, the rings and their buffers, NAPI, the address lists, ethtool and
 * DCB. A family supplies the queues' objects, steering, the send WQE and the CQE,
 * through ``struct cx_eth_family``. The work for each frame is written once, in
 * ``eth/datapath.h``, and compiled into each family with that family's formats.
 *
 * A netdev has a channel for each CPU: one NAPI for a send and a receive queue.
 * The queues exist only while the netdev is up, as one set that is made from a
 * ``struct cx_eth_config``. A change of that makes a whole new set and steers
 * frames to it before the old one goes, so a failure leaves the old one running.
 *
 * A netdev outlasts firmware. While the function is down it is detached and has
 * no carrier, and afterwards the card is given its settings again.
 */

#define CX_ETH_BLOCK		64	/* bytes in an entry of the send ring */
#define CX_ETH_MAX_BLOCKS	8	/* that one frame may take */
#define CX_ETH_MAX_SEGS		18	/* in a frame's gather list */
#define CX_ETH_MAX_INLINE	128	/* bytes of headers in a WQE, without a VLAN tag */
#define CX_ETH_MAX_CHANNELS	128
#define CX_ETH_RSS_KEY		40	/* bytes */
#define CX_ETH_RSS_ENTRIES	256
#define CX_ETH_DSCPS		64

enum cx_eth_way { CX_ETH_RX, CX_ETH_TX, CX_ETH_WAYS };

/* All that a set of queues is made from. */
struct cx_eth_config {
	u32 channels;
	u32 mtu;
	u32 entries[CX_ETH_WAYS];	/* of each ring; a power of 2 */
	bool strip_vlan;
	bool stamps[CX_ETH_WAYS];	/* frames get the card's time */
	u8 rss_key[CX_ETH_RSS_KEY];	/* for a Toeplitz hash */
	u8 rss_table[CX_ETH_RSS_ENTRIES];	/* the channel, by the hash's low bits */
};

struct cx_eth_moderation {
	bool adaptive;			/* in place of the next two */
	u16 usecs;
	u16 frames;
};

struct cx_eth_cq {
	struct cx_object obj;
	struct cx_buf buf;		/* entries of caps.cqe_size */
	struct cx_db db;		/* the consumer index, and the arming word */
	u32 head;
	const u8 *next;			/* the end of that entry's fields, and of its owner byte */
	u32 size;			/* of an entry */
	u32 run_mask;			/* so many entries, and one more, lie in a row */
	u32 arm_sn;			/* the events so far; starts at 0 */
};

/* A piece of a frame, mapped for the card to read. */
struct cx_eth_mapping {
	u64 dma;
	u32 size;
} __packed __aligned(4);

/* No more than this many pieces fit a block. */
#define CX_ETH_SEGS_PER_BLOCK	(CX_ETH_BLOCK / sizeof(struct cx_data_seg))

/* What the driver keeps for a block of the send ring. All but @pieces are for a frame's first. */
struct cx_eth_slot {
	struct sk_buff *skb;
	u32 bytes;			/* on the wire, where TSO repeats the headers */
	u16 packets;
	u8 blocks;
	u8 num_segs;
	struct cx_eth_mapping pieces[CX_ETH_SEGS_PER_BLOCK];
};

struct cx_eth_buffer {
	struct page *page;
	u32 offset;
};

/*
 * A send or receive queue, with a CQ of as many entries. Each family's queue starts
 * with this. @head and @tail count entries, of which there are a power of two.
 */
struct cx_eth_queue {
	struct cx_eth_port *port;
	struct cx_eth_queues *set;
	struct cx_eth_channel *channel;
	struct device *device;		/* for DMA */
	struct cx_buf buf;
	struct cx_db db;		/* receiving: rec[0] is kept at (u16)head */
	struct cx_eth_cq cq;
	u32 number;			/* the card's SQN, RQN or QPN */
	u32 entries;
	u32 mask;			/* one less */
	u32 offset;			/* of the first entry in @buf */
	u32 head;
	u32 tail;
	u8 shift;			/* log2 of an entry's bytes */
	bool sends;

	/* The common half's own. */
	union {
		struct {
			struct netdev_queue *txq;
			struct cx_eth_slot *slots;
			const void *unrung;	/* the last WQE, while it awaits a doorbell */
			u32 limit;		/* with more blocks in use, a frame may not fit */
			__be32 lkey;
		} tx;
		struct {
			struct page_pool *pool;
			struct cx_eth_buffer *buffers;
			u32 buffer_size;
			u32 frags;		/* buffers for each entry */
			u32 first_room;		/* bytes of a frame in the first of them */
			u32 room;		/* and in all */
		} rx;
	};
	struct dim dim;
};

/* Queues are made in the order of their channels, and destroyed in reverse. */
struct cx_eth_queues {
	struct cx_eth_config config;
	bool sending;			/* a completion may wake the stack's queue */
	struct cx_eth_queue *queue[][CX_ETH_WAYS];
};

/* The driver is for 64-bit kernels, where these need no sequence count. */
struct cx_eth_stats {
	u64_stats_t packets;
	u64_stats_t bytes;
	u64_stats_t errors;
	u64_stats_t dropped;
	u64_stats_t tso_packets;	/* before they were cut */
};

/* It lasts as long as the netdev, and so do its counts. */
struct cx_eth_channel {
	struct napi_struct napi;
	struct cx_eth_queue *queue[CX_ETH_WAYS];	/* while @napi is enabled */
	struct cx_eth_stats stats[CX_ETH_WAYS];
	u32 index;
} ____cacheline_aligned_in_smp;

/* What the link may be. Without @autoneg, they all have one speed. */
struct cx_eth_modes {
	__ETHTOOL_DECLARE_LINK_MODE_MASK(allowed);
	bool autoneg;
};

/* What the administrator has set, and a new start of firmware must be told. */
struct cx_eth_settings {
	bool has_pause, rx_pause, tx_pause;
	bool has_pfc;
	bool pause_is_newer;		/* than PFC; each may turn the other off */
	u8 pfc;
	bool has_ets;
	struct ieee_ets ets;
	bool trusts_dscp;		/* the DCB core has the map */
	bool has_modes, has_fec, has_limits, has_buffers, has_dcbx;
	struct cx_eth_modes modes;
	u32 fec;			/* one of ETHTOOL_FEC_* */
	u32 limits[IEEE_8021QAZ_MAX_TCS];
	struct dcbnl_buffer buffers;
	bool host_dcbx;
};

/*
 * The netdev's private data. Each family's port starts with this, and the
 * family's part is zeroed for each start.
 */
struct cx_eth_port {
	struct net_device *netdev;
	struct cx_dev *dev;
	const struct cx_eth_family *family;
	struct cx_port *hw;		/* NULL unless started; changes under RTNL too */
	bool running;			/* it has @queues */
	struct cx_eth_queues *queues;

	/* The family's start() sets these. */
	u32 lkey;			/* for all of bus address space */
	u32 end_lkey;			/* ends a scatter list; CX_END_LKEY if left */
	u32 max_mtu;			/* of the netdev */
	u32 max_unicast;		/* in a filter, our own address included */
	u32 max_multicast;
	u8 traffic_classes;		/* for ETS */
	bool firmware_dcbx;		/* its agent runs; set_dcbx() changes this too */
	bool checksums;			/* of TCP and UDP over IPv4 and IPv6 */
	bool segments;			/* TSO */
	bool strips_vlan;
	bool echoes;			/* the card hands our own multicast back */
	u32 max_channels;
	u32 rss_entries;		/* the first so many of config.rss_table count */

	/* The rest is the common half's own. */
	struct mutex lock;		/* held around each hook that may sleep */
	bool up;			/* the administrator wants it running */
	struct cx_eth_settings settings;	/* under RTNL */
	struct cx_eth_config config;	/* these two change under RTNL too */
	struct cx_eth_moderation moderation[CX_ETH_WAYS];
	struct cx_eth_channel *channels;	/* netdev->num_tx_queues of them */
	struct cx_listener listener;
	struct delayed_work work;
	unsigned long tasks;		/* enum cx_eth_task bits */
};

/* The whole of what the port is to receive. Every VLAN is let through. */
struct cx_eth_filter {
	const u8 (*unicast)[ETH_ALEN];	/* the port's own address is first */
	const u8 (*multicast)[ETH_ALEN];	/* broadcast is not among them */
	u32 num_unicast;		/* 0: nothing at all, not even broadcast */
	u32 num_multicast;
	bool promiscuous;
	bool all_multicast;		/* also set if @promiscuous is */
};

/*
 * A frame of at least ETH_ZLEN bytes: @inlined of skb->data, and then @num_segs
 * pieces, which cx_eth_seg() gives. The card is to insert any tag that @skb has.
 */
struct cx_eth_frame {
	struct sk_buff *skb;
	struct cx_eth_slot *slot;	/* these two are of its first block */
	void *wqe;
	bool one_block;			/* known beforehand, and to the compiler */
	u32 inlined;
	u32 num_segs;
	u16 mss;			/* for TSO, and then just the headers are inlined */
	bool checksum;			/* the card is to fill in IP's and L4's */
};

/* What a good CQE says of a frame that came in. It starts zeroed. */
struct cx_eth_done {
	bool bad_frame;
	bool checksum_ok;		/* both IP's and L4's */
	bool tagged;
	u8 hash_type;			/* enum pkt_hash_types */
	u16 tag;
	u32 hash;
	u32 length;			/* received, without the FCS */
};

/*
 * A family's WQEs and CQEs; none may sleep. A CQE is given by the end of its fields.
 * Each family has one constant table, whose hooks are inlined into its datapath.
 */
struct cx_eth_formats {
	u8 cqe_owner_mask;
	/* Optional: how many bytes of @skb must go in the WQE, TSO apart. */
	u32 (*tx_inline)(struct cx_eth_port *port, const struct sk_buff *skb);
	/* Writes a signalled WQE at the head, and returns its blocks. */
	u32 (*tx_write)(struct cx_eth_queue *sq, const struct cx_eth_frame *frame);
	/* Follows the @last WQE of a batch, once the head is past it. */
	void (*tx_ring)(struct cx_eth_queue *sq, const void *last);
	/* Optional: hears of blocks that the card has finished with. */
	void (*tx_done)(struct cx_eth_queue *sq, u32 first, u32 blocks);
	/* Returns a failure's syndrome, or else a negative number. */
	int (*cqe_failure)(const void *cqe, enum cx_eth_way way);
	void (*cqe_read)(const void *cqe, struct cx_eth_done *done);
	u64 (*cqe_stamp)(const void *cqe);
};

/* The list of "ethtool -S" as it is being counted, named or read. */
struct cx_eth_report {
	u8 *names;			/* either may be NULL */
	u64 *values;
	u32 count;
};

__printf(3, 4) void cx_eth_report(struct cx_eth_report *report, u64 value, const char *name, ...);

/* The standard groups of counters, of which one is set. */
struct cx_eth_groups {
	struct ethtool_pause_stats *pause;
	struct ethtool_eth_phy_stats *phy;
	struct ethtool_eth_mac_stats *mac;
	struct ethtool_eth_ctrl_stats *ctrl;
	struct ethtool_rmon_stats *rmon;
	const struct ethtool_rmon_hist_range **ranges;	/* with @rmon */
	struct ethtool_fec_stats *fec;
	u64 *link_downs;
};

/*
 * A hook that makes something cleans up after its own failure, and one that
 * destroys follows the rule of cx_reset_on_error(). "Optional" hooks may be NULL, or
 * return -EOPNOTSUPP on a card or function that lacks the feature.
 */
struct cx_eth_family {
	size_t port_size;		/* starts with struct cx_eth_port */
	size_t queue_size;		/* starts with struct cx_eth_queue */
	u32 rx_offset;			/* 0 or CX_ETH_BLOCK: a receive queue's offset */
	u32 tx_spare;			/* blocks that must stay unused: up to 48 */
	const char *tso_counter;	/* Linux's name for it in ethtool -S */
	bool rss_is_even;		/* over the first 2^n channels; it has no table */
	bool cq_stamps_on_request;	/* from its creation, and in place of the VLAN tag */
	u8 cqe_fill;			/* every byte of a new CQ: owner bit set */

	/* Around each start of firmware. */
	int (*start)(struct cx_eth_port *port);
	void (*stop)(struct cx_eth_port *port);
	/* Optional: before each set of queues. It may set lkey, and stop() undoes it. */
	int (*prepare)(struct cx_eth_port *port);

	/*
	 * cq_create() sets cq.obj.number, and may set cq.arm_sn. wq_create() finds
	 * a receive ring full and its record set, and a send ring zeroed. It sets
	 * the queue's number, and leaves it ready for work. cq_moderate() may be
	 * called without the port's lock.
	 */
	int (*cq_create)(struct cx_eth_queue *queue);
	void (*cq_destroy)(struct cx_eth_queue *queue);
	int (*cq_moderate)(struct cx_eth_queue *queue, u16 frames, u16 usecs);
	int (*wq_create)(struct cx_eth_queue *queue);
	void (*wq_destroy)(struct cx_eth_queue *queue);

	/*
	 * Bringing the netdev up sets the MTU, makes the queues, and then runs
	 * steering_open(), set_filter() and set_link(). steering_move() leads frames
	 * to @to in place of port->queues, or changes nothing; set_filter() follows it.
	 * A queue that has failed closes steering and opens it again, so
	 * steering_close() must let RoCE's frames come in as before. Taking the
	 * netdev down ends with an empty filter, the only one given without queues.
	 */
	int (*set_mtu)(struct cx_eth_port *port, u32 mtu);
	int (*steering_open)(struct cx_eth_port *port);
	int (*steering_move)(struct cx_eth_port *port, const struct cx_eth_queues *to);
	void (*steering_close)(struct cx_eth_port *port);
	/* Makes the card match @filter, from whatever the last call left. */
	int (*set_filter)(struct cx_eth_port *port, const struct cx_eth_filter *filter);
	int (*set_link)(struct cx_eth_port *port, bool up);

	/* The fast path. The first three are those of datapath.h, with @formats. */
	netdev_tx_t (*xmit)(struct cx_eth_queue *sq, struct sk_buff *skb);
	void (*sq_poll)(struct cx_eth_queue *sq, int budget);
	int (*rq_poll)(struct cx_eth_queue *rq, int budget);
	const struct cx_eth_formats *formats;
	/* @sn is the sequence number in its place, @index the consumer index. */
	void (*cq_arm)(struct cx_eth_port *port, struct cx_eth_cq *cq, u32 sn, u32 index);

	/* All optional from here. Fills the modes, base.port and base.autoneg. */
	int (*get_link_modes)(struct cx_eth_port *port, struct ethtool_link_ksettings *out);
	/* Of @to, it keeps what the port has, and returns -EINVAL if that is nothing. */
	int (*set_link_modes)(struct cx_eth_port *port, const struct cx_eth_modes *to);
	int (*get_fec)(struct cx_eth_port *port, struct ethtool_fecparam *fec);
	int (*set_fec)(struct cx_eth_port *port, u32 fec);
	int (*set_beacon)(struct cx_eth_port *port, bool on);
	int (*get_pause)(struct cx_eth_port *port, bool *rx, bool *tx);
	int (*set_pause)(struct cx_eth_port *port, bool rx, bool tx);
	/* @offset is from 0 to 255. Returns the bytes read, which may be fewer. */
	int (*read_module)(struct cx_eth_port *port, u8 i2c_address, u8 page,
			   u16 offset, u16 size, u8 *data);
	/* Reports the same counters for as long as the port is started, as 0 if need be. */
	int (*report_counters)(struct cx_eth_port *port, struct cx_eth_report *report);
	int (*fill_groups)(struct cx_eth_port *port, const struct cx_eth_groups *to);

	/* Requests have been checked: classes exist, and ETS shares sum to 100. */
	int (*get_pfc)(struct cx_eth_port *port, struct ieee_pfc *pfc);
	int (*set_pfc)(struct cx_eth_port *port, u8 priorities);
	int (*get_ets)(struct cx_eth_port *port, struct ieee_ets *ets);
	int (*set_ets)(struct cx_eth_port *port, const struct ieee_ets *ets);
	/* A priority for each of CX_ETH_DSCPS; NULL trusts the VLAN tag instead. */
	int (*set_dscp)(struct cx_eth_port *port, const u8 *priorities);
	/* Mb/s for each class, or 0: up to 255 units of 100 or of 1000. */
	int (*get_limits)(struct cx_eth_port *port, u32 *mbps);
	int (*set_limits)(struct cx_eth_port *port, const u32 *mbps);
	int (*get_buffers)(struct cx_eth_port *port, struct dcbnl_buffer *buffers);
	int (*set_buffers)(struct cx_eth_port *port, const struct dcbnl_buffer *buffers);
	/* For firmware that has an agent of its own, which runs unless @host. */
	int (*set_dcbx)(struct cx_eth_port *port, bool host);
};

extern const struct cx_eth_family cx_eth_mlx4_family;
extern const struct cx_eth_family cx_eth_mlx5_family;

static inline void cx_eth_describe_autoneg(struct ethtool_link_ksettings *out, bool autoneg)
{
	out->base.autoneg = autoneg;
	ethtool_link_ksettings_add_link_mode(out, supported, Autoneg);
	if (autoneg)
		ethtool_link_ksettings_add_link_mode(out, advertising, Autoneg);
}

/* The pointer is good to the end of the entry. */
static inline void *cx_eth_entry(const struct cx_eth_queue *queue, u32 index)
{
	return cx_buf_at(&queue->buf, queue->offset + ((index & queue->mask) << queue->shift));
}

#endif
