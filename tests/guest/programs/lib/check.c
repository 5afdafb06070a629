// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "check.h"

struct verdict *verdict;
static __thread char activity[160];

void conclude(enum outcome outcome, const char *format, ...)
{
	struct verdict own, *out = verdict ?: &own;
	char reason[sizeof(out->reason) - sizeof(activity) - 4];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);

	out->outcome = outcome;
	if (outcome == FAILED && *activity)
		snprintf(out->reason, sizeof(out->reason), "%s (%s)", reason,
			 activity);
	else
		snprintf(out->reason, sizeof(out->reason), "%s", reason);
	if (!verdict)
		fprintf(stderr, "%s: %s\n", program_invocation_short_name,
			out->reason);
	exit(outcome);
}

void doing(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(activity, sizeof(activity), format, args);
	va_end(args);
}

void check_zero(long result, const char *call, const char *file, int line)
{
	if (result)
		conclude(FAILED, "%s:%d: %s: %s", file, line, call,
			 strerror(result > 0 ? result : errno));
}

void *check_made(void *object, const char *call, const char *file, int line)
{
	if (!object)
		conclude(FAILED, "%s:%d: %s: %m", file, line, call);
	return object;
}

void check_same(uint64_t found, uint64_t wanted, const char *what,
		const char *file, int line)
{
	if (found != wanted)
		conclude(FAILED, "%s:%d: %s is %#lx, not %#lx", file, line, what,
			 found, wanted);
}

void check_errno(int found, int wanted, const char *call, const char *file,
		 int line)
{
	if (found != wanted)
		conclude(FAILED, "%s:%d: %s gave \"%s\", not \"%s\"", file, line,
			 call, strerror(found), strerror(wanted));
}
