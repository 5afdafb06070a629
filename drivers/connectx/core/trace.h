/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM connectx

#if !defined(CX_CORE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define CX_CORE_TRACE_H

#include <linux/pci.h>
#include <linux/tracepoint.h>

TRACE_EVENT(connectx_command,
	TP_PROTO(const struct pci_dev *pdev, u16 opcode, u16 modifier,
		 int status, u32 syndrome, ktime_t start),
	TP_ARGS(pdev, opcode, modifier, status, syndrome, start),

	TP_STRUCT__entry(
		__array(char, device, 20)
		__field(u16, opcode)
		__field(u16, modifier)
		__field(int, status)
		__field(u32, syndrome)
		__field(s64, usecs)
	),

	TP_fast_assign(
		strscpy(__entry->device, pci_name(pdev), sizeof(__entry->device));
		__entry->opcode = opcode;
		__entry->modifier = modifier;
		__entry->status = status;
		__entry->syndrome = syndrome;
		__entry->usecs = ktime_us_delta(ktime_get(), start);
	),

	TP_printk("%s opcode=%#x modifier=%#x status=%d syndrome=%#x usecs=%lld",
		  __entry->device, __entry->opcode, __entry->modifier,
		  __entry->status, __entry->syndrome, __entry->usecs)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
