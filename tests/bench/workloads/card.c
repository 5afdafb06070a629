// SPDX-License-Identifier: GPL-2.0
/* Cards, by their place in the guest: finding, starting and leaving them. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

#define PCI_ADDRESS "0000:%02x:00.0"
#define PCI_DEVICE "/sys/bus/pci/devices/" PCI_ADDRESS

static struct card cards[MAX_CARDS];

/* Both drivers have registered their device by the time that a bind returns. */
static struct ibv_device *find_device(unsigned int number)
{
	struct ibv_device *device;
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), PCI_DEVICE "/infiniband/*", number + 1);
	check(!glob(pattern, 0, NULL, &found), "card %u has no RDMA device", number);
	chosen.name = basename(found.gl_pathv[0]);
	device = device_find();
	chosen.name = NULL;
	globfree(&found);
	return device;
}

struct card *card_find(unsigned int number)
{
	struct card *card;

	check(number < MAX_CARDS, "there are at most %d cards", MAX_CARDS);
	card = &cards[number];
	if (!card->device) {
		card->device = find_device(number);
		card->objects = pages_alloc(MAX_OBJECTS * sizeof(*card->objects));
	}
	return card;
}

static struct device *open_device(const struct card *card)
{
	chosen.name = card->device->name;
	return device_open();
}

struct end *card_end(struct card *card)
{
	if (!card->end) {
		struct device *dev = open_device(card);
		struct end_config config = end_defaults(dev, RC);

		card->end = end_create(dev, &config);
		end_connect(card->end, &card->end->self);
	}
	return card->end;
}

static void write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	check(fd >= 0 && write(fd, text, strlen(text)) > 0, "writing %s to %s: %m", text, path);
	close(fd);
}

static void bind_card(unsigned int number, const char *driver)
{
	char text[PATH_MAX];

	snprintf(text, sizeof(text), PCI_DEVICE "/driver_override", number + 1);
	write_text(text, driver);
	snprintf(text, sizeof(text), PCI_ADDRESS, number + 1);
	write_text("/sys/bus/pci/drivers_probe", text);
}

static void send_first_message(struct card *card)
{
	struct end *end = card_end(card);

	post_recv(end, 0, 1);
	post_send(end, 1);
	expect_ok(end->send_cq);
	expect_ok(end->recv_cq);
}

/*
 * One after another, as loading a module does. A card is usable once it has
 * carried a message, so work that a driver puts off until then counts too.
 */
void cards_start(const struct request *request)
{
	for (unsigned int i = 0; i < request->count; i++)
		bind_card(request->card + i, request->subject);
	for (unsigned int i = 0; i < request->count; i++)
		send_first_message(card_find(request->card + i));
}

void card_leave(const struct request *request)
{
	struct card *card = card_find(request->card);

	check(!card->count, "%zu objects are left", card->count);
	if (card->end) {
		struct device *dev = card->end->dev;

		end_destroy(card->end);
		device_close(dev);
	}
	must(munmap(card->objects, MAX_OBJECTS * sizeof(*card->objects)));
	*card = (struct card){ };
}

void card_query_port(const struct request *request)
{
	struct end *end = card_end(card_find(request->card));
	struct ibv_port_attr port;

	for (size_t i = 0; i < request->count; i++)
		must(ibv_query_port(end->dev->context, chosen.port, &port));
}
