// SPDX-License-Identifier: GPL-2.0
/* The health buffer, in which firmware describes an error. */
#include "fault/fault.h"
#include "hca.h"

enum health_register {
	ASSERT_EXIT_POINTER	= 0x20,
	ASSERT_CALLER		= 0x24,
	FIRMWARE_VERSION	= 0x30,
	HARDWARE_ID		= 0x34,
	SEVERITY		= 0x38,
	SYNDROME		= 0x3c,
};

#define RESET_REQUESTED		BIT(31)
#define SEVERITY_VALID		BIT(27)
#define SEVERITY_CRITICAL	(2 << 24)

/* Made up, and each unlike the others, so that a test can tell which field a driver shows. */
#define FAILED_PROCESSOR	5
#define EXTENDED_SYNDROME	0x8a02
#define EXIT_POINTER		0x00871e48
#define CALLER			0x0087a3c4

static u32 describe_error(struct fatal_error error, u64 offset)
{
	switch (offset) {
	case ASSERT_EXIT_POINTER:
		return EXIT_POINTER;
	case ASSERT_CALLER:
		return CALLER;
	case SEVERITY:
		return (error.needs_chip_reset ? RESET_REQUESTED : 0) | SEVERITY_VALID |
		       SEVERITY_CRITICAL;
	case SYNDROME:
		return FAILED_PROCESSOR << 24 | error.syndrome << 16 | EXTENDED_SYNDROME;
	default:
		return 0;
	}
}

u32 mlx5_health_read(const struct hca *hca, u64 offset)
{
	const struct card *card = hca->card;
	struct fatal_error error = fault_fatal_error(card);

	if (!error.syndrome)
		error.syndrome = fault_harmless_syndrome(card);
	if (offset == FIRMWARE_VERSION)
		return (card->version.major & 0xfU) << 28 | (card->version.minor & 0xfff) << 16 |
		       card->version.subminor;
	if (offset == HARDWARE_ID)
		return card->hardware_id;
	return error.syndrome ? describe_error(error, offset) : 0;
}
