// SPDX-License-Identifier: GPL-2.0
/* What keeps RDMA from working on any card: the host's limits, and its rules for modules. */
#include <inttypes.h>
#include <sys/resource.h>

#include "doctor/doctor.h"
#include "host/move.h"

/* The usual defaults are 64 KiB to 64 MiB, and an MPI job soon registers more. */
#define ENOUGH_LOCKED	(256 << 20)

static void examine_locked_memory(struct json_object *findings)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur >= ENOUGH_LOCKED)
		return;

	advise(find(findings, "locked-memory", NULL, NULL,
		    "the locked-memory limit (ulimit -l) lets a user's program register only %" PRIu64 " KiB",
		    (u64)limit.rlim_cur >> 10),
	       "put \"* - memlock unlimited\" in /etc/security/limits.d/rdma.conf and log in again; give a service LimitMEMLOCK=infinity");
}

/* Secure Boot turns on one or the other, depending on the distribution. */
static bool needs_signatures(void)
{
	g_autofree char *enforced = read_attribute("/sys/module/module/parameters/sig_enforce");
	g_autofree char *lockdown = read_attribute("/sys/kernel/security/lockdown");

	return !g_strcmp0(enforced, "Y") || (lockdown && !strstr(lockdown, "[none]"));
}

/* Only root is shown the kernel's keys, so anyone else must take the signer on trust. */
static bool is_trusted(const char *signer)
{
	g_autofree char *keys = read_attribute("/proc/keys");

	return !keys || !strstr(keys, ".builtin_trusted_keys") || strstr(keys, signer);
}

static void examine_signature(struct json_object *findings)
{
	g_autofree char *signer = NULL;

	if (driver_is_loaded() || !needs_signatures() ||
	    !run_program(WORDS("modinfo", "--field=signer", OUR_DRIVER), &signer, NULL))
		return;

	if (!*signer)
		advise(find(findings, "secure-boot", NULL, NULL,
			    "Secure Boot lets only signed modules load, and connectx's are not signed"),
		       "install them through DKMS, which signs them, then: mokutil --import /var/lib/dkms/mok.pub, and reboot");
	else if (!is_trusted(signer))
		advise(find(findings, "secure-boot", NULL, NULL,
			    "Secure Boot refuses connectx's modules, as their key \"%s\" is not enrolled",
			    signer),
		       "enrol it, for DKMS with mokutil --import /var/lib/dkms/mok.pub, and reboot");
}

void examine_host(struct json_object *findings)
{
	examine_locked_memory(findings);
	examine_signature(findings);
}
