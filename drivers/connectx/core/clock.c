// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: The clock
 *
 * A card counts cycles from its last reset, and nothing can set or slow that
 * count. The PTP clock is the driver's account of what time a count stands for.
 * It lasts from bind to unbind, so a program keeps its ``/dev/ptpN`` through a
 * recovery. It cannot be read or set while the card is down, and then goes on,
 * with its frequency correction, from where the host's clock says it would be.
 */
#include <linux/clocksource.h>
#include <linux/ptp_clock_kernel.h>
#include <linux/slab.h>

#include <connectx/clock.h>

#include "core/core.h"

/* The multiplier, and the cycles between two readings, each stay near 2^31. */
#define FACTOR_BITS		31
#define LARGEST_PPB		100000000
#define SHORTEST_PERIOD		(HZ / 10UL)

struct cx_clock {
	struct cx_dev *dev;
	struct ptp_clock_info info;
	struct ptp_clock *ptp;
	struct delayed_work work;
	unsigned long period;

	seqlock_t lock;			/* protects the rest */
	const __be32 __iomem *timer;	/* NULL while the card is down */
	struct cyclecounter cycles;
	struct timecounter time;
	u64 read_at;			/* the host's boot time at time.cycle_last */
	u32 nominal_mult;
	long ppb;
};

#define to_cx_clock(p)	container_of(p, struct cx_clock, info)

/* The two halves cannot be read at once. The high one comes first. */
static int cx_clock_read(struct cx_clock *clock, u64 *count, struct ptp_system_timestamp *window)
{
	u32 high, low, high_before;

	if (!clock->timer || cx_dead(clock->dev))
		return -EIO;
	high = ioread32be(&clock->timer[0]);
	for (int tries = 0; tries < 2; tries++) {
		high_before = high;
		ptp_read_system_prets(window);
		low = ioread32be(&clock->timer[1]);
		ptp_read_system_postts(window);
		high = ioread32be(&clock->timer[0]);
		if (high == high_before)
			break;
	}
	*count = (u64)high << 32 | low;
	/* That is how a card reads that has left the bus. */
	return *count == U64_MAX ? -EIO : 0;
}

static void cx_clock_publish(struct cx_clock *clock)
{
	const struct cx_family *family = clock->dev->id->family;

	if (family->clock_changed)
		family->clock_changed(clock->dev, &clock->time);
}

static void cx_clock_advance(struct cx_clock *clock, u64 count)
{
	struct timecounter *time = &clock->time;
	u64 passed = (count - time->cycle_last) & clock->cycles.mask;

	time->nsec += cyclecounter_cyc2ns(&clock->cycles, passed, time->mask, &time->frac);
	time->cycle_last = count & clock->cycles.mask;
	clock->read_at = ktime_get_boottime_ns();
}

static void cx_clock_correct(struct cx_clock *clock, s64 ppb)
{
	clock->ppb = ppb;
	clock->cycles.mult = clock->nominal_mult + div_s64(clock->nominal_mult * ppb, NSEC_PER_SEC);
}

static void cx_clock_set(struct cx_clock *clock, s64 ns)
{
	clock->time.nsec = ns;
}

static void cx_clock_step(struct cx_clock *clock, s64 ns)
{
	timecounter_adjtime(&clock->time, ns);
}

/* Settles the account up to this moment, and then changes it. */
static int cx_clock_change(struct cx_clock *clock, void (*change)(struct cx_clock *, s64), s64 by)
{
	u64 count;
	int err;

	write_seqlock_irq(&clock->lock);
	err = cx_clock_read(clock, &count, NULL);
	if (!err) {
		cx_clock_advance(clock, count);
		change(clock, by);
		cx_clock_publish(clock);
	}
	write_sequnlock_irq(&clock->lock);
	return err;
}

static int cx_clock_settime(struct ptp_clock_info *info, const struct timespec64 *to)
{
	return cx_clock_change(to_cx_clock(info), cx_clock_set, timespec64_to_ns(to));
}

static int cx_clock_adjtime(struct ptp_clock_info *info, s64 ns)
{
	return cx_clock_change(to_cx_clock(info), cx_clock_step, ns);
}

static int cx_clock_adjfine(struct ptp_clock_info *info, long scaled_ppm)
{
	return cx_clock_change(to_cx_clock(info), cx_clock_correct, scaled_ppm_to_ppb(scaled_ppm));
}

static int cx_clock_gettime(struct ptp_clock_info *info, struct timespec64 *now,
			    struct ptp_system_timestamp *window)
{
	struct cx_clock *clock = to_cx_clock(info);
	u64 count;
	int err;

	read_seqlock_excl_irq(&clock->lock);
	err = cx_clock_read(clock, &count, window);
	if (!err)
		*now = ns_to_timespec64(timecounter_cyc2time(&clock->time, count));
	read_sequnlock_excl_irq(&clock->lock);
	return err;
}

/* Left alone for long, the cycles times the multiplier would overflow. */
static void cx_clock_work(struct work_struct *work)
{
	struct cx_clock *clock = container_of(work, struct cx_clock, work.work);

	cx_clock_change(clock, cx_clock_step, 0);
	queue_delayed_work(system_power_efficient_wq, &clock->work, clock->period);
}

/**
 * cx_clock_time() - the time at which the card stamped a completion
 * @dev: a function whose cx_clock_index() is not negative
 * @stamp: from a CQE of the last seconds
 */
ktime_t cx_clock_time(struct cx_dev *dev, u64 stamp)
{
	struct cx_clock *clock = cx_core(dev)->clock;
	unsigned int sequence;
	u64 ns;

	do {
		sequence = read_seqbegin(&clock->lock);
		ns = timecounter_cyc2time(&clock->time, stamp);
	} while (read_seqretry(&clock->lock, sequence));
	return ns_to_ktime(ns);
}
EXPORT_SYMBOL_GPL(cx_clock_time);

/**
 * cx_clock_index() - the N of the function's /dev/ptpN, or -1 if it has none
 * @dev: the function
 */
int cx_clock_index(struct cx_dev *dev)
{
	const struct cx_clock *clock = cx_core(dev)->clock;

	return clock && clock->ptp && READ_ONCE(clock->timer) ? ptp_clock_index(clock->ptp) : -1;
}
EXPORT_SYMBOL_GPL(cx_clock_index);

static struct cx_clock *cx_clock_alloc(struct cx_dev *dev)
{
	struct cx_clock *clock = kzalloc(sizeof(*clock), GFP_KERNEL);

	if (!clock)
		return NULL;
	clock->dev = dev;
	clock->info = (struct ptp_clock_info) {
		.owner = THIS_MODULE,
		.max_adj = LARGEST_PPB,
		.adjfine = cx_clock_adjfine,
		.adjtime = cx_clock_adjtime,
		.gettimex64 = cx_clock_gettime,
		.settime64 = cx_clock_settime,
	};
	strscpy(clock->info.name, dev->id->family->clock_name, sizeof(clock->info.name));
	clock->time.cc = &clock->cycles;
	clock->time.nsec = ktime_get_real_ns();
	clock->read_at = ktime_get_boottime_ns();
	seqlock_init(&clock->lock);
	INIT_DELAYED_WORK(&clock->work, cx_clock_work);
	return clock;
}

/* New firmware may count at another rate, and the count has started again. */
static int cx_clock_attach(struct cx_clock *clock)
{
	u64 now = ktime_get_boottime_ns();
	struct cx_dev *dev = clock->dev;
	u32 khz = dev->caps.clock_khz;

	clock->timer = cx_start(dev)->timer;
	if (cx_clock_read(clock, &clock->time.cycle_last, NULL)) {
		clock->timer = NULL;
		return -EIO;
	}
	clock->cycles.mask = CYCLECOUNTER_MASK(dev->id->family->clock_bits);
	clock->cycles.shift = ilog2(div_u64((u64)khz << FACTOR_BITS, NSEC_PER_MSEC));
	clock->nominal_mult = clocksource_khz2mult(khz, clock->cycles.shift);
	cx_clock_correct(clock, clock->ppb);
	clock->period = max(msecs_to_jiffies(BIT(FACTOR_BITS) / khz), SHORTEST_PERIOD);

	clock->time.cycle_last &= clock->cycles.mask;
	clock->time.mask = BIT_ULL(clock->cycles.shift) - 1;
	clock->time.frac = 0;
	clock->time.nsec += now - clock->read_at;
	clock->read_at = now;
	cx_clock_publish(clock);
	return 0;
}

/* Completions have their stamps even without it. */
static void cx_clock_register(struct cx_clock *clock)
{
	struct ptp_clock *ptp = ptp_clock_register(&clock->info, &clock->dev->pdev->dev);

	if (IS_ERR(ptp))
		cx_warn(clock->dev, "cannot register its PTP clock: %pe\n", ptp);
	else
		clock->ptp = ptp;
}

int cx_clock_start(struct cx_dev *dev)
{
	struct cx_clock *clock;
	int err;

	if (!cx_start(dev)->timer)
		return 0;
	clock = cx_core(dev)->clock ?: cx_clock_alloc(dev);
	if (!clock)
		return -ENOMEM;
	cx_core(dev)->clock = clock;

	write_seqlock_irq(&clock->lock);
	err = cx_clock_attach(clock);
	write_sequnlock_irq(&clock->lock);
	if (err) {
		cx_warn(dev, "it has no PTP clock, as its timer does not answer\n");
		return 0;
	}
	queue_delayed_work(system_power_efficient_wq, &clock->work, clock->period);
	if (!clock->ptp)
		cx_clock_register(clock);
	return 0;
}

void cx_clock_stop(struct cx_dev *dev)
{
	struct cx_clock *clock = cx_core(dev)->clock;

	if (!clock)
		return;
	cancel_delayed_work_sync(&clock->work);
	write_seqlock_irq(&clock->lock);
	clock->timer = NULL;
	write_sequnlock_irq(&clock->lock);
}

void cx_clock_destroy(struct cx_dev *dev)
{
	struct cx_clock *clock = cx_core(dev)->clock;

	if (clock && clock->ptp)
		ptp_clock_unregister(clock->ptp);
	kfree(clock);
}
