/* SPDX-License-Identifier: GPL-2.0 */
/* The card's clock, which stamps completions with its count of cycles. */
#ifndef CONNECTX_CLOCK_H
#define CONNECTX_CLOCK_H

#include <linux/ktime.h>

#include <connectx/device.h>

int cx_clock_index(struct cx_dev *dev);
ktime_t cx_clock_time(struct cx_dev *dev, u64 stamp);

#endif
