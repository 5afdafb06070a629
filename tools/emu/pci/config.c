// SPDX-License-Identifier: GPL-2.0

#include <linux/pci_regs.h>

#include "core/card.h"
#include "fabric/fabric.h"
#include "pci/config.h"

#define PCI_VENDOR_MELLANOX	0x15b3
#define PRODUCT_NAME		"Emulated ConnectX"
#define VENDOR_SIZE		0x18
#define MIN_BAR_SIZE		4096
#define MAX_BAR_SIZE		BIT_ULL(36)

/* Extended capabilities that Debian 12's pci_regs.h does not name. */
#define EXTENDED_ID_MARGINING	0x27
#define EXTENDED_ID_PHY32	0x2a

enum vpd_tag { TAG_NAME = 0x82, TAG_READ_ONLY = 0x90, TAG_END = 0x78 };

static const struct profile_choice payloads[] = {
	{ "128", 0 }, { "256", 1 }, { "512", 2 }, { "1024", 3 }, { "2048", 4 }, { "4096", 5 }, {}
};

static const struct profile_choice first_bars[] = { { "0", 0 }, { "2", 2 }, {} };

static const struct profile_key pci_keys[] = {
	{ "device", .max = UINT16_MAX, .required = true },
	{ "revision", .max = UINT8_MAX },
	{ "class", .max = 0xffffff, .preset = "0x020700" },
	{ "subsystem", .max = UINT16_MAX },
	{ "virtual_function", .choices = profile_yes_no },
	{ "first_bar", .choices = first_bars },
	{ "bar0_size", .min = MIN_BAR_SIZE, .max = MAX_BAR_SIZE, .required = true },
	{ "bar0_prefetchable", .choices = profile_yes_no, .preset = "yes" },
	{ "bar2_size", .max = MAX_BAR_SIZE },
	{ "bar2_prefetchable", .choices = profile_yes_no, .preset = "yes" },
	{ "msix_vectors", .max = PCI_MSIX_FLAGS_QSIZE + 1 },
	{ "msix_table", .max = UINT32_MAX },
	{ "msix_pba", .max = UINT32_MAX },
	{ "flr", .choices = profile_yes_no, .preset = "yes" },
	{ "link_generation", .min = 1, .max = 6, .preset = "3" },
	{ "link_width", .min = 1, .max = 32, .preset = "8" },
	{ "max_payload", .choices = payloads, .preset = "512" },
	{ "atomics", .choices = profile_yes_no },
	{ "part_number", .text = true, .max = 64 },
	{ "vf_device", .max = UINT16_MAX },
	{ "total_vfs", .max = UINT16_MAX },
	{ "vf_offset", .max = UINT16_MAX },
	{ "capabilities", .text = true, .max = 512, .required = true },
	{}
};

/* What a capability's filler works on: its offsets are relative to @base. */
struct builder {
	struct pci_layout *layout;
	const struct card *card;
	unsigned int base;
};

void pci_declare_keys(struct profile *profile)
{
	profile_declare(profile, "pci", pci_keys);
}

static u64 number(const struct builder *builder, const char *name)
{
	return profile_number(builder->card->profile, name);
}

static void set(const struct builder *builder, unsigned int offset, size_t size, u64 value,
		u64 writable)
{
	put_le(builder->layout->bytes + builder->base + offset, size, value);
	put_le(builder->layout->writable + builder->base + offset, size, writable);
}

static void fill_pm(const struct builder *builder)
{
	set(builder, PCI_PM_PMC, 2, 3, 0);
	set(builder, PCI_PM_CTRL, 2, PCI_PM_CTRL_NO_SOFT_RESET, PCI_PM_CTRL_STATE_MASK);
}

static void append_vpd_keyword(GString *vpd, const char *keyword, const char *text)
{
	g_string_append_printf(vpd, "%s%c%s", keyword, (int)strlen(text), text);
}

static void append_vpd_resource(GString *vpd, enum vpd_tag tag, const char *body, size_t size)
{
	u8 header[3] = { tag };

	put_le(header + 1, 2, size);
	g_string_append_len(vpd, (char *)header, sizeof(header));
	g_string_append_len(vpd, body, size);
}

static void fill_vpd(const struct builder *builder)
{
	g_autoptr(GString) keywords = g_string_new(NULL);
	g_autoptr(GString) vpd = g_string_new(NULL);
	g_autofree char *serial = g_strdup_printf("CXEMU%04u", builder->card->index);
	u8 *data = builder->layout->vpd;
	size_t checksum;

	append_vpd_keyword(keywords, "PN", profile_text(builder->card->profile, "pci.part_number"));
	append_vpd_keyword(keywords, "SN", serial);
	append_vpd_keyword(keywords, "RV", "?");
	append_vpd_resource(vpd, TAG_NAME, PRODUCT_NAME, strlen(PRODUCT_NAME));
	append_vpd_resource(vpd, TAG_READ_ONLY, keywords->str, keywords->len);

	/* RV's byte makes the sum of everything up to it zero. */
	checksum = vpd->len - 1;
	memcpy(data, vpd->str, checksum);
	for (size_t i = 0; i < checksum; i++)
		data[checksum] -= data[i];
	data[checksum + 1] = TAG_END;

	set(builder, PCI_VPD_ADDR, 2, 0, UINT16_MAX);
	set(builder, PCI_VPD_DATA, 4, 0, UINT32_MAX);
}

static void fill_msix(const struct builder *builder)
{
	struct pci_layout *layout = builder->layout;

	layout->msix_vectors = number(builder, "pci.msix_vectors");
	layout->msix_pba = number(builder, "pci.msix_pba");
	set(builder, PCI_MSIX_FLAGS, 2, layout->msix_vectors - 1,
	    PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL);
	set(builder, PCI_MSIX_TABLE, 4, number(builder, "pci.msix_table") | layout->first_bar, 0);
	set(builder, PCI_MSIX_PBA, 4, layout->msix_pba | layout->first_bar, 0);
}

static void fill_pcie(const struct builder *builder)
{
	u32 atomics = PCI_EXP_DEVCAP2_ATOMIC_COMP32 | PCI_EXP_DEVCAP2_ATOMIC_COMP64 |
		      PCI_EXP_DEVCAP2_ATOMIC_COMP128;
	u32 generation = number(builder, "pci.link_generation");
	u32 link = generation | number(builder, "pci.link_width") << PCI_EXP_LNKSTA_NLW_SHIFT;

	set(builder, PCI_EXP_FLAGS, 2, 2 | PCI_EXP_TYPE_ENDPOINT << 4, 0);
	set(builder, PCI_EXP_DEVCAP, 4,
	    number(builder, "pci.max_payload") | PCI_EXP_DEVCAP_EXT_TAG | PCI_EXP_DEVCAP_RBER |
	    (number(builder, "pci.flr") ? PCI_EXP_DEVCAP_FLR : 0), 0);
	set(builder, PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_READRQ_512B | PCI_EXP_DEVCTL_RELAX_EN,
	    ~PCI_EXP_DEVCTL_BCR_FLR);
	set(builder, PCI_EXP_LNKCAP, 4, link, 0);
	set(builder, PCI_EXP_LNKCTL, 2, 0, PCI_EXP_LNKCTL_RCB | PCI_EXP_LNKCTL_CCC);
	set(builder, PCI_EXP_LNKSTA, 2, link, 0);
	set(builder, PCI_EXP_DEVCAP2, 4, number(builder, "pci.atomics") ? atomics : 0, 0);
	set(builder, PCI_EXP_DEVCTL2, 2, 0, UINT16_MAX);
	set(builder, PCI_EXP_LNKCAP2, 4, bits_max(generation) << 1, 0);
	set(builder, PCI_EXP_LNKCTL2, 2, generation, PCI_EXP_LNKCTL2_TLS);
}

static void fill_vendor(const struct builder *builder)
{
	set(builder, PCI_CAP_FLAGS, 1, VENDOR_SIZE, 0);
	for (unsigned int offset = 4; offset < VENDOR_SIZE; offset += 4)
		builder->layout->defined[(builder->base + offset) / 4] = false;
}

static void fill_aer(const struct builder *builder)
{
	set(builder, PCI_ERR_UNCOR_MASK, 4, 0, UINT32_MAX);
	set(builder, PCI_ERR_UNCOR_SEVER, 4,
	    PCI_ERR_UNC_DLP | PCI_ERR_UNC_FCP | PCI_ERR_UNC_RX_OVER | PCI_ERR_UNC_MALF_TLP,
	    UINT32_MAX);
	set(builder, PCI_ERR_COR_MASK, 4, PCI_ERR_COR_ADV_NFAT, UINT32_MAX);
}

static void fill_serial(const struct builder *builder)
{
	set(builder, 4, 8, node_guid(builder->card->index), 0);
}

static void fill_sriov(const struct builder *builder)
{
	set(builder, PCI_SRIOV_INITIAL_VF, 2, number(builder, "pci.total_vfs"), 0);
	set(builder, PCI_SRIOV_TOTAL_VF, 2, number(builder, "pci.total_vfs"), 0);
	set(builder, PCI_SRIOV_VF_OFFSET, 2, number(builder, "pci.vf_offset"), 0);
	set(builder, PCI_SRIOV_VF_STRIDE, 2, 1, 0);
	set(builder, PCI_SRIOV_VF_DID, 2, number(builder, "pci.vf_device"), 0);
	set(builder, PCI_SRIOV_SUP_PGSIZE, 4, 0x7ff, 0);
	set(builder, PCI_SRIOV_SYS_PGSIZE, 4, 1, UINT32_MAX);
}

static const struct capability {
	const char *name;
	u16 id;
	u16 size;
	void (*fill)(const struct builder *builder);
} capabilities[CAPABILITY_COUNT] = {
	[CAPABILITY_PM]		= { "pm", PCI_CAP_ID_PM, PCI_PM_SIZEOF, fill_pm },
	[CAPABILITY_VPD]	= { "vpd", PCI_CAP_ID_VPD, PCI_CAP_VPD_SIZEOF, fill_vpd },
	[CAPABILITY_MSIX]	= { "msix", PCI_CAP_ID_MSIX, PCI_CAP_MSIX_SIZEOF, fill_msix },
	[CAPABILITY_PCIE]	= { "pcie", PCI_CAP_ID_EXP, 0x3c, fill_pcie },
	[CAPABILITY_VENDOR]	= { "vendor", PCI_CAP_ID_VNDR, VENDOR_SIZE, fill_vendor },
	[CAPABILITY_AER]	= { "aer", PCI_EXT_CAP_ID_ERR, 0x2c, fill_aer },
	[CAPABILITY_SERIAL]	= { "serial", PCI_EXT_CAP_ID_DSN, 0xc, fill_serial },
	[CAPABILITY_ACS]	= { "acs", PCI_EXT_CAP_ID_ACS, 8 },
	[CAPABILITY_ARI]	= { "ari", PCI_EXT_CAP_ID_ARI, 8 },
	[CAPABILITY_SRIOV]	= { "sriov", PCI_EXT_CAP_ID_SRIOV, 0x40, fill_sriov },
	[CAPABILITY_SECONDARY]	= { "secondary", PCI_EXT_CAP_ID_SECPCI, 0xc },
	[CAPABILITY_DATALINK]	= { "datalink", PCI_EXT_CAP_ID_DLF, 0xc },
	[CAPABILITY_PHY16]	= { "phy16", PCI_EXT_CAP_ID_PL_16GT, 0x20 },
	[CAPABILITY_MARGINING]	= { "margining", EXTENDED_ID_MARGINING, 8 },
	[CAPABILITY_PHY32]	= { "phy32", EXTENDED_ID_PHY32, 0x20 },
};

static bool is_extended(enum pci_capability kind)
{
	return kind >= CAPABILITY_AER;
}

/* Reads "name:offset", the offset in hexadecimal. */
static bool parse_capability(const char *word, enum pci_capability *kind, u64 *offset)
{
	g_auto(GStrv) parts = g_strsplit(word, ":", 2);

	for (*kind = 0; *kind < CAPABILITY_COUNT; (*kind)++)
		if (!g_ascii_strcasecmp(parts[0], capabilities[*kind].name))
			return parts[1] && g_ascii_string_to_unsigned(parts[1], 16, 0, UINT16_MAX,
								      offset, NULL);
	return false;
}

static bool has_room(const struct pci_layout *layout, enum pci_capability kind, u64 offset)
{
	unsigned int start = is_extended(kind) ? PCI_CFG_SPACE_SIZE : PCI_STD_HEADER_SIZEOF;
	unsigned int end = is_extended(kind) ? PCI_CONFIG_SIZE : PCI_CFG_SPACE_SIZE;

	if (layout->capabilities[kind] || offset % 4 || offset < start ||
	    offset + capabilities[kind].size > end)
		return false;

	for (unsigned int other = 0; other < CAPABILITY_COUNT; other++) {
		unsigned int taken = layout->capabilities[other];

		if (taken && offset < taken + capabilities[other].size &&
		    taken < offset + capabilities[kind].size)
			return false;
	}
	return true;
}

/* @last holds the latest capability of the ordinary list, and of the extended one. */
static void add_capability(struct builder *builder, enum pci_capability kind, unsigned int offset,
			   unsigned int last[2])
{
	const struct capability *capability = &capabilities[kind];
	unsigned int *previous = &last[is_extended(kind)];
	struct pci_layout *layout = builder->layout;
	u8 *bytes = layout->bytes;

	if (is_extended(kind)) {
		put_le(bytes + offset, 4, capability->id | 1 << 16);
		if (*previous)
			put_le(bytes + *previous + 2, 2, 1 | offset << 4);
	} else {
		bytes[offset] = capability->id;
		bytes[*previous ? *previous + PCI_CAP_LIST_NEXT : PCI_CAPABILITY_LIST] = offset;
	}
	*previous = offset;

	layout->capabilities[kind] = offset;
	memset(layout->defined + offset / 4, true, capability->size / 4);
	builder->base = offset;
	if (capability->fill)
		capability->fill(builder);
}

static bool add_capabilities(struct builder *builder, GError **error)
{
	g_auto(GStrv) words = NULL;
	const struct profile *profile = builder->card->profile;
	unsigned int last[2] = {};

	words = g_regex_split_simple("[\\s,]+", profile_text(profile, "pci.capabilities"), 0, 0);
	for (char **word = words; *word; word++) {
		enum pci_capability kind;
		u64 offset;

		if (!**word)
			continue;
		if (!parse_capability(*word, &kind, &offset))
			return profile_reject(profile, "pci.capabilities", error,
					      "%s is not a known NAME:OFFSET", *word);
		if (!has_room(builder->layout, kind, offset) ||
		    (is_extended(kind) && !last[1] && offset != PCI_CFG_SPACE_SIZE))
			return profile_reject(profile, "pci.capabilities", error,
					      "%s cannot stand there", *word);

		if (kind != CAPABILITY_MSIX || number(builder, "pci.msix_vectors"))
			add_capability(builder, kind, offset, last);
	}
	return true;
}

static bool add_bar(const struct builder *builder, unsigned int bar, GError **error)
{
	g_autofree char *size_key = g_strdup_printf("pci.bar%u_size", bar);
	g_autofree char *prefetch_key = g_strdup_printf("pci.bar%u_prefetchable", bar);
	u64 size = number(builder, size_key);

	if (!size || bar < builder->layout->first_bar)
		return true;
	if (size < MIN_BAR_SIZE || size & (size - 1))
		return profile_reject(builder->card->profile, size_key, error,
				      "expected a power of two, of 4K or more");

	builder->layout->bar_sizes[bar] = size;
	set(builder, PCI_BASE_ADDRESS_0 + 4 * bar, 8, PCI_BASE_ADDRESS_MEM_TYPE_64 |
	    (number(builder, prefetch_key) ? PCI_BASE_ADDRESS_MEM_PREFETCH : 0), ~(size - 1));
	return true;
}

static void add_header(const struct builder *builder)
{
	memset(builder->layout->defined, true, PCI_STD_HEADER_SIZEOF / 4);
	set(builder, PCI_VENDOR_ID, 2, PCI_VENDOR_MELLANOX, 0);
	set(builder, PCI_DEVICE_ID, 2, number(builder, "pci.device"), 0);
	set(builder, PCI_COMMAND, 2, 0,
	    PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY | PCI_COMMAND_SERR |
	    PCI_COMMAND_INTX_DISABLE);
	set(builder, PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0);
	set(builder, PCI_REVISION_ID, 1, number(builder, "pci.revision"), 0);
	set(builder, PCI_CLASS_PROG, 3, number(builder, "pci.class"), 0);
	set(builder, PCI_CACHE_LINE_SIZE, 1, 0, UINT8_MAX);
	set(builder, PCI_SUBSYSTEM_VENDOR_ID, 2, PCI_VENDOR_MELLANOX, 0);
	set(builder, PCI_SUBSYSTEM_ID, 2, number(builder, "pci.subsystem"), 0);
	set(builder, PCI_INTERRUPT_LINE, 1, 0, UINT8_MAX);
	set(builder, PCI_INTERRUPT_PIN, 1, !number(builder, "pci.virtual_function"), 0);
}

static bool check_msix(const struct builder *builder, GError **error)
{
	const struct pci_layout *layout = builder->layout;
	u64 table = number(builder, "pci.msix_table");
	u64 table_end = table + layout->msix_vectors * PCI_MSIX_ENTRY_SIZE;
	u64 pba_end = layout->msix_pba + (layout->msix_vectors + 63) / 64 * 8;

	if (!layout->msix_vectors)
		return true;
	if ((table | layout->msix_pba) % 8 || (table < pba_end && layout->msix_pba < table_end))
		return profile_reject(builder->card->profile, "pci.msix_vectors", error,
				      "pci.msix_table and pci.msix_pba overlap, or are misaligned");
	if (MAX(table_end, pba_end) > layout->bar_sizes[layout->first_bar])
		return profile_reject(builder->card->profile,
				      layout->first_bar ? "pci.bar2_size" : "pci.bar0_size", error,
				      "pci.msix_table and pci.msix_pba must lie inside it");
	return true;
}

bool pci_lay_out(struct pci_layout *layout, const struct card *card, GError **error)
{
	struct builder builder = { .layout = layout, .card = card };

	layout->first_bar = number(&builder, "pci.first_bar");
	add_header(&builder);
	return add_bar(&builder, 0, error) && add_bar(&builder, 2, error) &&
	       add_capabilities(&builder, error) && check_msix(&builder, error);
}
