// SPDX-License-Identifier: GPL-2.0
/* What both families' command transports share: timeouts, retries and the tracepoint. */
#include <linux/moduleparam.h>

#include "core/core.h"

#define CREATE_TRACE_POINTS
#include "core/trace.h"

#define BACK_OFF_TRIES	10	/* the first waits 1 ms, and each twice as long */

static unsigned int command_timeout_ms;
module_param(command_timeout_ms, uint, 0644);
MODULE_PARM_DESC(command_timeout_ms,
		 "How long a command may take; 0 for firmware's own figure, or else 60000");

unsigned int cx_command_timeout(unsigned int usual_ms)
{
	return READ_ONCE(command_timeout_ms) ?: usual_ms;
}

bool cx_back_off(unsigned int *tries)
{
	if (*tries == BACK_OFF_TRIES)
		return false;
	fsleep(USEC_PER_MSEC << (*tries)++);
	return true;
}

ktime_t cx_trace_start(void)
{
	return trace_connectx_command_enabled() ? ktime_get() : 0;
}

void cx_trace_command(struct cx_dev *dev, u16 opcode, u16 modifier, int status,
		      u32 syndrome, ktime_t start)
{
	if (start)
		trace_connectx_command(dev->pdev, opcode, modifier, status, syndrome, start);
}
