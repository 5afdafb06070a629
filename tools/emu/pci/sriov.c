// SPDX-License-Identifier: GPL-2.0
/*
 * The SR-IOV capability of a card that has virtual functions.
 *
 * QEMU has every one of them plugged in from the start. VF Enable only decides
 * which of them answer.
 */

#include <linux/pci_regs.h>

#include "pci/function.h"

#define FUNCTIONS_WITHOUT_ARI	8
#define FUNCTIONS_WITH_ARI	256

static u16 sriov_word(const struct card *card, unsigned int offset)
{
	return config_word(card, capability(card, CAPABILITY_SRIOV) + offset);
}

/* QEMU supplies the ID of the first extended capability itself. */
static bool can_be_shown(const struct card *card, enum pci_capability kind)
{
	return capability(card, kind) > PCI_CFG_SPACE_SIZE;
}

bool pci_check_virtuals(const struct card *card, unsigned int count, GError **error)
{
	unsigned int total = profile_number(card->profile, "pci.total_vfs");
	unsigned int offset = profile_number(card->profile, "pci.vf_offset");
	unsigned int room = can_be_shown(card, CAPABILITY_ARI) ? FUNCTIONS_WITH_ARI :
								 FUNCTIONS_WITHOUT_ARI;

	if (!total || pci_is_virtual(card) || !capability(card, CAPABILITY_SRIOV))
		return fail(error, "this card has no virtual functions");
	if (!can_be_shown(card, CAPABILITY_SRIOV))
		return fail(error, "QEMU cannot show a guest the sriov capability at offset 100");
	if (count > PCI_MAX_VFS)
		return fail(error, "%u virtual functions; the limit is %d", count, PCI_MAX_VFS);
	if (count > total)
		return fail(error, "%u virtual functions, but its pci.total_vfs is %u", count, total);
	if (!offset || offset + count > room)
		return fail(error, "%u virtual functions from pci.vf_offset %u do not fit in %s %u",
			    count, offset, "PCI functions 1 to", room - 1);
	return true;
}

static void lay_out(struct card *card, unsigned int offset, size_t size, u64 value, u64 writable)
{
	struct pci_function *pci = card->pci;

	offset += capability(card, CAPABILITY_SRIOV);
	put_le(pci->layout.bytes + offset, size, value);
	put_le(pci->layout.writable + offset, size, writable);
	put_le(pci->config + offset, size, value);
}

void pci_offer_virtual(struct card *card, const struct card *virtual)
{
	const struct pci_layout *its = &virtual->pci->layout;
	unsigned int bar = 4 * its->first_bar;

	lay_out(card, PCI_SRIOV_CTRL, 2, 0,
		PCI_SRIOV_CTRL_VFE | PCI_SRIOV_CTRL_MSE | PCI_SRIOV_CTRL_ARI);
	lay_out(card, PCI_SRIOV_INITIAL_VF, 2, virtual->function, 0);
	lay_out(card, PCI_SRIOV_TOTAL_VF, 2, virtual->function, 0);
	lay_out(card, PCI_SRIOV_NUM_VF, 2, 0, UINT16_MAX);
	lay_out(card, PCI_SRIOV_BAR + bar, 8, get_le(its->bytes + PCI_BASE_ADDRESS_0 + bar, 8),
		get_le(its->writable + PCI_BASE_ADDRESS_0 + bar, 8));
}

unsigned int pci_virtual_devfn(const struct card *card)
{
	return sriov_word(card->physical, PCI_SRIOV_VF_OFFSET) + card->function - 1;
}

bool pci_vf_enabled(const struct card *card)
{
	return card->function <= card->physical->pci->enabled_vfs;
}

bool sriov_decodes(const struct card *card)
{
	return pci_vf_enabled(card) && sriov_word(card->physical, PCI_SRIOV_CTRL) & PCI_SRIOV_CTRL_MSE;
}

void sriov_update(struct card *card)
{
	struct pci_function *pci = card->pci;
	unsigned int before = pci->enabled_vfs;

	if (card->virtuals->len && sriov_word(card, PCI_SRIOV_CTRL) & PCI_SRIOV_CTRL_VFE)
		pci->enabled_vfs = MIN(sriov_word(card, PCI_SRIOV_NUM_VF), card->virtuals->len);
	else
		pci->enabled_vfs = 0;

	for (unsigned int i = pci->enabled_vfs; i < before; i++)
		card_disable_virtual(card->virtuals->pdata[i]);
}

/*
 * QEMU drops SR-IOV and ARI from the chain that it builds from its copy. It keeps
 * vendor capabilities, and the guest then reads the true IDs from the card.
 */
void sriov_relabel(const struct card *card, u8 *copy, size_t size)
{
	static const enum pci_capability kinds[] = { CAPABILITY_SRIOV, CAPABILITY_ARI };

	for (size_t i = 0; card->virtuals->len && i < ARRAY_SIZE(kinds); i++)
		if (can_be_shown(card, kinds[i]) && capability(card, kinds[i]) < size)
			copy[capability(card, kinds[i])] = PCI_EXT_CAP_ID_VNDR;
}
