// SPDX-License-Identifier: GPL-2.0
#include "dc.h"
#include "devx.h"

const struct test_case *const suites[] = {
	dc_cases, gpu_cases, devx_cases, devx_guard_cases, tour_cases, NULL
};
