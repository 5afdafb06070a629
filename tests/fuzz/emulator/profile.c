// SPDX-License-Identifier: GPL-2.0
/* The target for card profiles. An input is a file's text, or that of a --set. */
#include <sys/mman.h>
#include <unistd.h>

#include "core/card.h"
#include "fabric/fabric.h"
#include "lib/settings.h"

#include "../patch.h"

/* Building a card takes as long as so many small files. */
#define INPUTS_PER_CARD		4096
#define INPUTS_PER_OPTION	8

/* One of each kind that there is. */
static const struct profile_key keys[] = {
	{ "number", .min = 1, .max = UINT32_MAX, .preset = "1" },
	{ "text", .text = true, .max = 8 },
	{ "choice", .choices = profile_yes_no, .required = true },
	{}
};

static char **cards;
static char *path;
static int file;

static struct profile *load(const char *head, const u8 *data, size_t size, GError **error)
{
	size_t start = strlen(head);

	g_assert_no_errno(ftruncate(file, start + size));
	if (start)
		g_assert_no_errno(pwrite(file, head, start, 0));
	g_assert_no_errno(pwrite(file, data, size, start));
	return profile_load(path, start ? getenv("FUZZ_LIBRARY") : NULL, error);
}

static bool read_keys(const u8 *data, size_t size, GError **error)
{
	struct profile *profile = load("", data, size, error);
	bool good;

	if (!profile)
		return false;
	profile_declare(profile, "port", keys);
	good = profile_check(profile, error);
	/* Reading a checked value cannot fail. */
	if (good) {
		g_assert_cmpuint(profile_port_number(profile, 1, "number"), >=, 1);
		g_assert_cmpuint(profile_number(profile, "port.choice"), <=, 1);
		g_assert_cmpuint(strlen(profile_text(profile, "port.text")), <=, 8);
	}
	profile_free(profile);
	return good;
}

static bool read_option(const u8 *data, size_t size, GError **error)
{
	g_autoptr(GPtrArray) settings = settings_new();
	g_autofree char *text = g_strndup((const char *)data, size);
	struct setting *setting = setting_from_assignment(text, error);

	if (setting)
		g_ptr_array_add(settings, setting);
	return setting;
}

static bool build_card(const char *base, const u8 *data, size_t size, GError **error)
{
	g_autofree char *head = g_strdup_printf("[profile]\nformat = 1\nbase = %s\n", base);
	struct profile *profile = load(head, data, size, error);
	struct json_object *pages;
	struct card *card;

	card = profile ? card_new(0, profile, error) : NULL;
	if (!card)
		return false;
	pages = json_object_new_object();
	card->family->pages(card, pages);
	json_object_put(pages);
	card_free(card);
	return true;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	cards = g_strsplit(getenv("FUZZ_CARDS"), " ", -1);
	file = memfd_create("profile", 0);
	path = g_strdup_printf("/proc/self/fd/%d", file);
	fabric_start(false);
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autoptr(GBytes) input = g_bytes_new_static(data, size);
	g_autoptr(GError) error = NULL;
	unsigned int lot = g_bytes_hash(input);
	bool good;

	if (lot % INPUTS_PER_OPTION == 1)
		good = read_option(data, size, &error);
	else if (lot % INPUTS_PER_CARD)
		good = read_keys(data, size, &error);
	else
		good = build_card(cards[lot / INPUTS_PER_CARD % g_strv_length(cards)], data, size,
				  &error);
	/* Each refusal has its message. */
	g_assert_true(good == !error);
	return 0;
}
