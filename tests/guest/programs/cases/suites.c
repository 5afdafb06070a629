// SPDX-License-Identifier: GPL-2.0
#include "case.h"

const struct test_case *const suites[] = {
	data_cases, atomic_cases, error_cases, multicast_cases, path_cases,
	memory_cases, window_cases, cq_cases, qp_cases, srq_cases, event_cases,
	guard_cases, vendor_cases, limit_cases, exhaust_cases, bulk_cases,
	roce_cases, malformed_cases, frame_cases, clock_cases,
	paging_cases, paging_dmabuf_cases, paging_stress_cases, device_memory_cases,
	NULL
};
