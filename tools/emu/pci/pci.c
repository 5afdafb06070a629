// SPDX-License-Identifier: GPL-2.0
/*
 * The running PCI function. QEMU keeps the MSI-X table and the BAR addresses;
 * we see accesses by offset, and signal interrupts through eventfds.
 */

#include <linux/pci_regs.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "fault/fault.h"
#include "pci/dma.h"
#include "pci/function.h"

u16 pci_device_id(const struct card *card)
{
	return config_word(card, PCI_DEVICE_ID);
}

u8 pci_revision(const struct card *card)
{
	return card->pci->config[PCI_REVISION_ID];
}

bool pci_is_virtual(const struct card *card)
{
	return !card->pci->config[PCI_INTERRUPT_PIN];
}

u64 pci_bar_size(const struct card *card, unsigned int bar)
{
	return bar < PCI_BAR_COUNT ? card->pci->layout.bar_sizes[bar] : 0;
}

unsigned int pci_vendor_capability(const struct card *card)
{
	return capability(card, CAPABILITY_VENDOR);
}

/* In any lower power state a function keeps its state, and answers only configuration cycles. */
static bool is_in_d0(const struct card *card)
{
	unsigned int pm = capability(card, CAPABILITY_PM);

	return !pm || !(config_word(card, pm + PCI_PM_CTRL) & PCI_PM_CTRL_STATE_MASK);
}

bool pci_is_bus_master(const struct card *card)
{
	return card->pci->config[PCI_COMMAND] & PCI_COMMAND_MASTER && is_in_d0(card);
}

unsigned int pci_msix_vectors(const struct card *card)
{
	return card->pci->layout.msix_vectors;
}

bool pci_msix_enabled(const struct card *card)
{
	unsigned int msix = capability(card, CAPABILITY_MSIX);

	return msix && config_word(card, msix + PCI_MSIX_FLAGS) & PCI_MSIX_FLAGS_ENABLE;
}

const struct pci_counters *pci_counters(const struct card *card)
{
	return &card->pci->counters;
}

static void signal_guest(struct pci_function *pci, const struct interrupt *interrupt)
{
	pci->counters.interrupts++;
	eventfd_write(interrupt->eventfd, 1);
}

static void replace_eventfd(struct interrupt *interrupt, int eventfd)
{
	if (interrupt->eventfd >= 0)
		close(interrupt->eventfd);
	interrupt->eventfd = eventfd;
}

void pci_interrupt(struct card *card, unsigned int vector)
{
	struct interrupt *interrupt;

	/* The message is a write to memory. */
	if (vector >= pci_msix_vectors(card) || !pci_msix_enabled(card) || !pci_is_bus_master(card))
		return;

	interrupt = &card->pci->vectors[vector];
	interrupt->pending = interrupt->eventfd < 0;
	if (!interrupt->pending && !fault_loses_interrupt(card))
		signal_guest(card->pci, interrupt);
}

void pci_connect_msix(struct card *card, unsigned int vector, int eventfd)
{
	replace_eventfd(&card->pci->vectors[vector], eventfd);
	if (card->pci->vectors[vector].pending)
		pci_interrupt(card, vector);
}

/* INTx is a level, so it masks itself once signalled, until QEMU has seen it served. */
static void update_intx(struct card *card)
{
	struct pci_function *pci = card->pci;
	bool asserted = pci->intx.pending && !pci_msix_enabled(card);

	pci->config[PCI_STATUS] &= ~PCI_STATUS_INTERRUPT;
	if (!asserted)
		return;

	pci->config[PCI_STATUS] |= PCI_STATUS_INTERRUPT;
	if (pci->intx.eventfd >= 0 && !pci->intx_masked &&
	    !(config_word(card, PCI_COMMAND) & PCI_COMMAND_INTX_DISABLE) &&
	    !fault_loses_interrupt(card)) {
		pci->intx_masked = true;
		signal_guest(pci, &pci->intx);
	}
}

void pci_set_intx(struct card *card, bool asserted)
{
	card->pci->intx.pending = asserted;
	update_intx(card);
}

void pci_mask_intx(struct card *card, bool masked)
{
	card->pci->intx_masked = masked;
	update_intx(card);
}

void pci_connect_intx(struct card *card, int eventfd)
{
	replace_eventfd(&card->pci->intx, eventfd);
	pci_mask_intx(card, false);
}

static u32 read_dword(struct card *card, unsigned int offset)
{
	if (card->condition == CARD_OFF_BUS)
		return UINT32_MAX;
	/* A virtual function has no IDs, so that no scan of the bus finds it. */
	if (card->physical && offset == PCI_VENDOR_ID)
		return UINT32_MAX;
	if (card->pci->layout.defined[offset / 4])
		return get_le(card->pci->config + offset, 4);
	return card->family->config_read ? card->family->config_read(card, offset) : 0;
}

void pci_config_read(struct card *card, unsigned int offset, void *data, size_t size)
{
	u8 *bytes = data;
	u32 dword = 0;

	/*
	 * QEMU copies the whole space once, at start. Only the guest's own
	 * accesses may reach firmware, where a read can have an effect.
	 */
	if (size > sizeof(dword)) {
		memcpy(data, card->pci->config + offset, size);
		if (!offset)
			sriov_relabel(card, data, size);
		return;
	}

	for (unsigned int i = offset; i < offset + size; i++) {
		if (i == offset || i % 4 == 0)
			dword = read_dword(card, i & ~3);
		*bytes++ = dword >> 8 * (i % 4);
	}
}

/* The flag is set when a read is done, and cleared when a write is; writes change nothing. */
static void access_vpd(struct pci_function *pci, unsigned int vpd)
{
	u16 request = get_le(pci->config + vpd + PCI_VPD_ADDR, 2);
	unsigned int address = request & PCI_VPD_ADDR_MASK & ~3;

	put_le(pci->config + vpd + PCI_VPD_DATA, 4,
	       address < PCI_VPD_SIZE ? get_le(pci->layout.vpd + address, 4) : 0);
	put_le(pci->config + vpd + PCI_VPD_ADDR, 2, request ^ PCI_VPD_ADDR_F);
}

static bool starts_flr(const struct card *card, unsigned int offset, u8 value)
{
	unsigned int pcie = capability(card, CAPABILITY_PCIE);

	return pcie && offset == pcie + PCI_EXP_DEVCTL + 1 && value << 8 & PCI_EXP_DEVCTL_BCR_FLR &&
	       get_le(card->pci->config + pcie + PCI_EXP_DEVCAP, 4) & PCI_EXP_DEVCAP_FLR;
}

static void write_byte(struct card *card, unsigned int offset, u8 value)
{
	unsigned int vpd = capability(card, CAPABILITY_VPD);
	struct pci_function *pci = card->pci;
	u8 writable = pci->layout.writable[offset];

	pci->config[offset] = (pci->config[offset] & ~writable) | (value & writable);
	if (vpd && offset == vpd + PCI_VPD_ADDR + 1)
		access_vpd(pci, vpd);
	else if (starts_flr(card, offset, value))
		card_reset_function(card);
}

void pci_config_write(struct card *card, unsigned int offset, const void *data, size_t size)
{
	bool was_master = pci_is_bus_master(card);
	u64 resets = card->resets[RESET_FUNCTION];

	if (card->condition == CARD_OFF_BUS)
		return;
	if (!card->pci->layout.defined[offset / 4]) {
		if (card->family->config_write && size == 4 && offset % 4 == 0)
			card->family->config_write(card, offset, get_le(data, 4));
		return;
	}

	for (size_t i = 0; i < size; i++)
		write_byte(card, offset + i, ((const u8 *)data)[i]);
	if (pci_is_bus_master(card)) {
		dma_note_mastering(card);
		card_set_fenced(card, false);
	} else if (was_master && resets == card->resets[RESET_FUNCTION]) {
		card_set_fenced(card, true);
	}
	sriov_update(card);
	update_intx(card);
}

static bool read_pending_bits(const struct card *card, u64 offset, u8 *bytes, size_t size)
{
	const struct pci_function *pci = card->pci;
	unsigned int vectors = pci->layout.msix_vectors;
	u64 start = offset - pci->layout.msix_pba;

	if (start >= (vectors + 7) / 8)
		return false;

	for (unsigned int bit = 0; bit < 8 * size && 8 * start + bit < vectors; bit++)
		bytes[bit / 8] |= pci->vectors[8 * start + bit].pending << bit % 8;
	return true;
}

static bool answers_memory_cycles(struct card *card)
{
	fault_card_touched(card);
	return card->condition != CARD_OFF_BUS && is_in_d0(card) &&
	       (!card->physical || sriov_decodes(card));
}

void pci_bar_read(struct card *card, unsigned int bar, u64 offset, void *data, size_t size)
{
	card->pci->counters.reads++;
	if (!answers_memory_cycles(card)) {
		memset(data, 0xff, size);
		return;
	}

	memset(data, 0, size);
	if (bar != card->pci->layout.first_bar || !read_pending_bits(card, offset, data, size))
		card->family->bar_read(card, bar, offset, data, size);
}

void pci_bar_write(struct card *card, unsigned int bar, u64 offset, const void *data, size_t size)
{
	card->pci->counters.writes++;
	if (answers_memory_cycles(card))
		card->family->bar_write(card, bar, offset, data, size);
}

/* All but @size bytes from @kept. */
static void reset_config(struct card *card, unsigned int kept, size_t size)
{
	struct pci_function *pci = card->pci;
	unsigned int end = kept + size;

	memcpy(pci->config, pci->layout.bytes, kept);
	memcpy(pci->config + end, pci->layout.bytes + end, sizeof(pci->config) - end);
	card_set_fenced(card, false);
	pci->intx.pending = false;
	for (unsigned int i = 0; i < pci->layout.msix_vectors; i++)
		pci->vectors[i].pending = false;
	sriov_update(card);
}

void pci_reset(struct card *card)
{
	reset_config(card, 0, 0);
}

void pci_reset_keeping_virtuals(struct card *card)
{
	reset_config(card, capability(card, CAPABILITY_SRIOV),
		     card->virtuals->len ? PCI_EXT_CAP_SRIOV_SIZEOF : 0);
}

struct pci_function *pci_new(const struct card *card, GError **error)
{
	g_autofree struct pci_function *pci = g_new0(struct pci_function, 1);

	if (!pci_lay_out(&pci->layout, card, error))
		return NULL;

	memcpy(pci->config, pci->layout.bytes, sizeof(pci->config));
	pci->intx.eventfd = -1;
	pci->vectors = g_new0(struct interrupt, pci->layout.msix_vectors);
	for (unsigned int i = 0; i < pci->layout.msix_vectors; i++)
		pci->vectors[i].eventfd = -1;
	return g_steal_pointer(&pci);
}

void pci_free(struct pci_function *pci)
{
	replace_eventfd(&pci->intx, -1);
	for (unsigned int i = 0; i < pci->layout.msix_vectors; i++)
		replace_eventfd(&pci->vectors[i], -1);
	g_free(pci->vectors);
	g_free(pci);
}
