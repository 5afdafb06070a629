/* SPDX-License-Identifier: GPL-2.0 */
/* A card's PCI function, as the profile's [pci] section describes it. */
#ifndef CXEMU_PCI_H
#define CXEMU_PCI_H

#include "lib/bits.h"

#define PCI_CONFIG_SIZE	4096
#define PCI_BAR_COUNT	6
/* Of one card. Their BARs must fit the window that cxvm's root ports reserve. */
#define PCI_MAX_VFS	64

struct card;
struct profile;

/* For firmware. */
u16 pci_device_id(const struct card *card);
u8 pci_revision(const struct card *card);
bool pci_is_virtual(const struct card *card);
/* 0 for a BAR that the function lacks. */
u64 pci_bar_size(const struct card *card, unsigned int bar);
/* Its offset in configuration space, or 0. */
unsigned int pci_vendor_capability(const struct card *card);
bool pci_is_bus_master(const struct card *card);
unsigned int pci_msix_vectors(const struct card *card);
bool pci_msix_enabled(const struct card *card);
/* Sends an MSI-X message. It stays pending until the guest has set that vector up. */
void pci_interrupt(struct card *card, unsigned int vector);
/* Drives the INTx pin, which only counts while MSI-X is off. */
void pci_set_intx(struct card *card, bool asserted);
/* Returns configuration space to its power-on values, as a chip reset does. */
void pci_reset(struct card *card);
/* The same, but for the SR-IOV capability. */
void pci_reset_keeping_virtuals(struct card *card);

/* For the card and its transport. */
void pci_declare_keys(struct profile *profile);
struct pci_function *pci_new(const struct card *card, GError **error);
void pci_free(struct pci_function *pci);
void pci_config_read(struct card *card, unsigned int offset, void *data, size_t size);
void pci_config_write(struct card *card, unsigned int offset, const void *data, size_t size);
void pci_bar_read(struct card *card, unsigned int bar, u64 offset, void *data, size_t size);
void pci_bar_write(struct card *card, unsigned int bar, u64 offset, const void *data, size_t size);
/* These take the eventfd; -1 disconnects. */
void pci_connect_msix(struct card *card, unsigned int vector, int eventfd);
void pci_connect_intx(struct card *card, int eventfd);
void pci_mask_intx(struct card *card, bool masked);

/* SR-IOV. The first two take the physical function, and the others a virtual one. */
bool pci_check_virtuals(const struct card *card, unsigned int count, GError **error);
void pci_offer_virtual(struct card *card, const struct card *virtual);
unsigned int pci_virtual_devfn(const struct card *card);
bool pci_vf_enabled(const struct card *card);

struct pci_counters {
	u64 reads;
	u64 writes;
	u64 interrupts;
};

const struct pci_counters *pci_counters(const struct card *card);

#endif
