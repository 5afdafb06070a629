// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the text of ibv_devinfo -v as people paste it.
 *
 * Indentation does not survive mail and web pages, so it means nothing here.
 * Any line that is not "NAME: VALUE" with a known name is passed over: prompts,
 * code fences, prose, and the fields that vendors' stacks add. The lines of several
 * hosts may be mixed, so each prefix has a reader of its own.
 */

#include "clone/devinfo.h"
#include "clone/paste.h"
#include "host/system.h"

#define MAX_SIZE	(1024 * 1024)
#define MAX_DEVICES	256

/* What is read besides the tables. The flag stands alone on its line, or after its title. */
#define OTHER_NAMES	"hca_id|board_id|port|max_ops"
#define ODP_FLAG	"odp_support"
#define ODP_TITLE	"general_odp_caps\\s*+:"

enum syntax {
	NUMBER,		/* 262144, 0x02c9 or 156250kHZ */
	CODE,		/* the number in "4096 (5)" */
	VERSION,
	LAYER,
};

static const struct {
	const char *pattern;
	const char *example;
} syntaxes[] = {
	[NUMBER]	= { "^(0x[\\da-f]++|\\d++)(?:khz)?(?:$|\\s++\\D)", "a number" },
	[CODE]		= { "\\(\\s*+(\\d++)\\s*+\\)", "a name and then its code in brackets" },
	[VERSION]	= { "^(\\d{1,5})\\.(\\d{1,5})\\.(\\d{1,5})(?:$|\\s)", "three numbers" },
	[LAYER]		= { "^(?:ib|infiniband|(ethernet))\\b", "InfiniBand or Ethernet" },
};

static const struct field {
	const char *name;
	enum syntax syntax;
	u64 least, most;
	bool optional;
} fields[ATTRIBUTES] = {
	[FW_VER]		= { "fw_ver", VERSION, 0, BIT_ULL(48) - 1 },
	[VENDOR_ID]		= { "vendor_id", NUMBER, 0, 0xffffff },
	[VENDOR_PART_ID]	= { "vendor_part_id", NUMBER, 0, UINT32_MAX },
	[HW_VER]		= { "hw_ver", NUMBER, 0, UINT32_MAX },
	[PHYS_PORT_CNT]		= { "phys_port_cnt", NUMBER, 1, MAX_PORTS },
	[PAGE_SIZE_CAP]		= { "page_size_cap", NUMBER, 1, UINT64_MAX },
	[MAX_QP]		= { "max_qp", NUMBER, 1, INT_MAX },
	[MAX_QP_WR]		= { "max_qp_wr", NUMBER, 1, INT_MAX },
	[DEVICE_CAP_FLAGS]	= { "device_cap_flags", NUMBER, 0, UINT64_MAX },
	[MAX_SGE]		= { "max_sge", NUMBER, 1, UINT8_MAX },
	[MAX_CQ]		= { "max_cq", NUMBER, 1, INT_MAX },
	[MAX_CQE]		= { "max_cqe", NUMBER, 1, INT_MAX },
	[MAX_MR]		= { "max_mr", NUMBER, 1, INT_MAX },
	[MAX_PD]		= { "max_pd", NUMBER, 1, INT_MAX },
	[MAX_QP_RD_ATOM]	= { "max_qp_rd_atom", NUMBER, 1, INT_MAX },
	[MAX_QP_INIT_RD_ATOM]	= { "max_qp_init_rd_atom", NUMBER, 1, INT_MAX },
	[ATOMIC_CAP]		= { "atomic_cap", CODE, 0, UINT8_MAX },
	[MAX_MCAST_GRP]		= { "max_mcast_grp", NUMBER, 0, INT_MAX },
	[MAX_MCAST_QP_ATTACH]	= { "max_mcast_qp_attach", NUMBER, 0, 0xffffff },
	[MAX_SRQ]		= { "max_srq", NUMBER, 0, INT_MAX },
	[MAX_SRQ_WR]		= { "max_srq_wr", NUMBER, 1, INT_MAX },
	[MAX_SRQ_SGE]		= { "max_srq_sge", NUMBER, 1, UINT8_MAX - 1 },
	[LOCAL_CA_ACK_DELAY]	= { "local_ca_ack_delay", NUMBER, 0, 31 },
	[HCA_CORE_CLOCK]	= { "hca_core_clock", NUMBER, 0, UINT16_MAX * 1000, true },

	[STATE]			= { "state", CODE, 0, UINT8_MAX },
	[MAX_MTU]		= { "max_mtu", CODE, 0, IBV_MTU_4096 },
	[LINK_LAYER]		= { "link_layer", LAYER, 0, IBV_LINK_LAYER_ETHERNET, true },
	[MAX_MSG_SZ]		= { "max_msg_sz", NUMBER, 1, UINT32_MAX },
	[PORT_CAP_FLAGS]	= { "port_cap_flags", NUMBER, 0, UINT32_MAX },
	[PORT_CAP_FLAGS2]	= { "port_cap_flags2", NUMBER, 0, UINT16_MAX, true },
	[MAX_VL_NUM]		= { "max_vl_num", CODE, 0, UINT8_MAX },
	[PKEY_TBL_LEN]		= { "pkey_tbl_len", NUMBER, 0, 32768 },
	[GID_TBL_LEN]		= { "gid_tbl_len", NUMBER, 0, 32768 },
	[ACTIVE_WIDTH]		= { "active_width", CODE, 0, UINT8_MAX },
	[ACTIVE_SPEED]		= { "active_speed", CODE, 0, UINT16_MAX },
};

/* Limits that only show that a card has a feature. Their form varies, so none is a fault. */
static const char *const signs[ATTRIBUTES] = {
	[MAX_DM_SIZE]		= "maximum\\s++available\\s++device\\s++memory",
	[MAX_NUM_TAGS]		= "max_num_tags",
	[MAX_RATE_LIMIT]	= "qp_rate_limit_max",
	[MAX_DCT]		= "max_dct",
};

/* Other makers' devices print what no ConnectX would, which is no fault unless one is chosen. */
struct device {
	struct report report;
	const char *source;
	char fault[256];	/* the first */
};

struct reader {
	GPtrArray *devices;
	const char *source;
	struct device *device;	/* the last one from this source */
	unsigned int line;
	unsigned int port;
	bool in_tag_matching;	/* which has a max_sge of its own */
};

const char *attribute_name(enum attribute attribute)
{
	return fields[attribute].name;
}

static bool parse(enum syntax syntax, const char *text, u64 *value)
{
	g_auto(GStrv) groups = match_groups(syntaxes[syntax].pattern, text);

	if (!groups)
		return false;
	if (syntax == LAYER) {
		*value = groups[1] ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND;
		return true;
	}

	*value = 0;
	for (char **group = groups + 1; *group; group++) {
		bool hexadecimal = g_ascii_tolower((*group)[1]) == 'x';
		u64 part;

		if (!g_ascii_string_to_unsigned(*group + 2 * hexadecimal, hexadecimal ? 16 : 10, 0,
						syntax == VERSION ? UINT16_MAX : UINT64_MAX, &part,
						NULL))
			return false;
		*value = *value << 16 | part;
	}
	return true;
}

static void begin_device(struct reader *reader, const char *name)
{
	reader->device = g_new0(struct device, 1);
	reader->device->source = reader->source;
	reader->port = 0;
	g_strlcpy(reader->device->report.name, name, sizeof(reader->device->report.name));
	g_ptr_array_add(reader->devices, reader->device);
}

static bool read_value(struct reader *reader, enum attribute attribute, const char *text,
		       GError **error)
{
	unsigned int port = attribute < FIRST_OF_PORT ? 0 : reader->port;
	struct report *report = &reader->device->report;
	unsigned int earlier = report->line[port][attribute];
	const struct field *field = &fields[attribute];
	u64 value;

	/* Other programs' output, pasted beside it, has some of the same names. */
	if (attribute >= FIRST_OF_PORT && !port)
		return true;
	if (!parse(field->syntax, text, &value))
		return earlier || fail(error, "%s is \"%.40s\"; expected %s", field->name, text,
				       syntaxes[field->syntax].example);
	if (value < field->least || value > field->most)
		return fail(error, "%s is %.40s, which no ConnectX reports", field->name, text);
	if (earlier)
		return value == report->value[port][attribute] ||
		       fail(error, "%s differs from line %u; each device needs its hca_id line",
			    field->name, earlier);

	report->value[port][attribute] = value;
	report->line[port][attribute] = reader->line;
	return true;
}

static bool read_port(struct reader *reader, const char *text, GError **error)
{
	u64 port;

	if (!parse(NUMBER, text, &port))
		return true;
	reader->port = port <= MAX_PORTS ? port : 0;
	return reader->port || fail(error, "port is %.40s; expected 1 to %d", text, MAX_PORTS);
}

static void read_sign(struct report *report, const char *name, const char *value)
{
	g_auto(GStrv) positive = match_groups("^(?:0x)?0*+[1-9]", value);

	for (enum attribute attribute = 0; positive && attribute < ATTRIBUTES; attribute++) {
		g_auto(GStrv) named = signs[attribute] ? match_groups(signs[attribute], name) : NULL;

		if (named)
			report_set(report, 0, attribute, true);
	}
}

static bool read_field(struct reader *reader, const char *name, const char *value, GError **error)
{
	bool in_tag_matching = reader->in_tag_matching;
	struct report *report;

	reader->in_tag_matching = !strcmp(name, "max_ops");
	if (!strcmp(name, "hca_id"))
		begin_device(reader, value);
	/* A paste may start below the first hca_id line. */
	if (!reader->device)
		begin_device(reader, "");

	report = &reader->device->report;
	if (!strcmp(name, "board_id") && !*report->board_id)
		g_strlcpy(report->board_id, value, sizeof(report->board_id));
	if (!strcmp(name, ODP_FLAG))
		report_set(report, 0, ODP_CAPS, IBV_ODP_SUPPORT);
	if (!strcmp(name, "port"))
		return read_port(reader, value, error);
	if (!strcmp(name, "max_sge") && in_tag_matching)
		return true;

	for (enum attribute attribute = 0; attribute < ATTRIBUTES; attribute++)
		if (!g_strcmp0(name, fields[attribute].name))
			return read_value(reader, attribute, value, error);
	read_sign(report, name, value);
	return true;
}

static bool is_empty(const struct report *report)
{
	static const struct report empty;

	return !memcmp(report->line, empty.line, sizeof(empty.line));
}

/* People show a device twice: without -v and with it. Returns false if @again is another. */
static bool merge(struct report *first, const struct report *again)
{
	struct report both = *first;

	if (strcmp(first->name, again->name))
		return false;
	if (!*first->board_id)
		g_strlcpy(both.board_id, again->board_id, sizeof(both.board_id));
	else if (*again->board_id && strcmp(first->board_id, again->board_id))
		return false;

	for (unsigned int port = 0; port <= MAX_PORTS; port++) {
		for (enum attribute i = 0; i < ATTRIBUTES; i++) {
			if (!again->line[port][i])
				continue;
			if (first->line[port][i] && first->value[port][i] != again->value[port][i])
				return false;
			both.value[port][i] = again->value[port][i];
			both.line[port][i] = again->line[port][i];
		}
	}
	*first = both;
	return true;
}

static void drop_repeats(GPtrArray *devices)
{
	/* What stands above an hca_id is prose, unless it names a chip. */
	for (unsigned int i = devices->len; i-- && devices->len > 1;) {
		const struct device *above = devices->pdata[i];

		if (!*above->report.name && !above->report.line[0][VENDOR_PART_ID])
			g_ptr_array_remove_index(devices, i);
	}

	for (unsigned int i = devices->len; i--;) {
		const struct device *again = devices->pdata[i];
		bool dropped = is_empty(&again->report);

		for (unsigned int earlier = 0; !dropped && earlier < i; earlier++) {
			struct device *first = devices->pdata[earlier];

			dropped = first->source == again->source &&
				  merge(&first->report, &again->report);
			if (dropped && !*first->fault)
				g_strlcpy(first->fault, again->fault, sizeof(first->fault));
		}
		if (dropped)
			g_ptr_array_remove_index(devices, i);
	}
}

static const struct device *pick_device(const GPtrArray *devices, const char *choice,
					GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	const struct device *chosen = NULL;
	unsigned int matches = 0;

	for (unsigned int i = 0; i < devices->len; i++) {
		g_autofree char *number = g_strdup_printf("%u", i + 1);
		const struct device *device = devices->pdata[i];
		const char *name = device->report.name;

		g_string_append_printf(names, "%s%s%s%s (%s)", i ? ", " : "",
				       *name ? name : "one with no hca_id",
				       *device->source ? " from " : "", device->source, number);
		if (!choice || !g_ascii_strcasecmp(choice, name) || !strcmp(choice, number)) {
			chosen = device;
			matches++;
		}
	}

	if (matches == 1)
		return chosen;
	if (!devices->len)
		fail(error, "no output of ibv_devinfo -v is in it");
	else if (!matches)
		fail(error, "it has no device %s, only %s", choice, names->str);
	else
		fail(error, "it has several devices: %s; choose one with --device, by %s",
		     names->str, choice ? "its number" : "name or number");
	return NULL;
}

static GArray *find_fields(char **lines)
{
	g_autoptr(GString) names = g_string_new("(" ODP_FLAG ")\\b|(" OTHER_NAMES);

	for (enum attribute attribute = 0; attribute < ATTRIBUTES; attribute++)
		if (fields[attribute].name || signs[attribute])
			g_string_append_printf(names, "|%s",
					       fields[attribute].name ?: signs[attribute]);
	g_string_append(names, ")\\s*+:");

	/* On one line with the flag, the title would pass for a host's prefix. */
	for (char **line = lines; *line; line++) {
		g_autofree char *titled = *line;

		*line = replace_all(ODP_TITLE, titled, "");
	}
	return paste_fields(lines, names->str);
}

static struct reader *reader_of(GHashTable *readers, const char *source, GPtrArray *devices)
{
	struct reader fresh = { .devices = devices, .source = source };

	if (!g_hash_table_contains(readers, source))
		g_hash_table_insert(readers, (void *)source, g_memdup2(&fresh, sizeof(fresh)));
	return g_hash_table_lookup(readers, source);
}

static bool read_devices(GPtrArray *devices, char **lines, GError **error)
{
	g_autoptr(GHashTable) readers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GArray) pasted = find_fields(lines);

	for_each_item(struct pasted_field, field, pasted) {
		g_autoptr(GError) fault = NULL;
		struct reader *reader = reader_of(readers, field->source, devices);

		reader->line = field->line;
		if (!read_field(reader, field->name, field->value, &fault) && !*reader->device->fault)
			g_snprintf(reader->device->fault, sizeof(reader->device->fault),
				   "line %u: %s", reader->line, fault->message);
		if (devices->len > MAX_DEVICES)
			return fail(error, "it has more than %d devices", MAX_DEVICES);
	}
	drop_repeats(devices);
	return true;
}

/* Of another maker's device, all that needs saying is that it is one. */
static bool is_sound(const struct device *device, GError **error)
{
	const struct report *report = &device->report;
	bool foreign = report->line[0][VENDOR_PART_ID] &&
		       !chip_find(report->value[0][VENDOR_PART_ID], 0);

	return foreign || !*device->fault || fail(error, "%s", device->fault);
}

bool report_read(struct report *report, const char *path, const char *choice, GError **error)
{
	g_autoptr(GPtrArray) devices = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) lines = read_lines(path, MAX_SIZE, error);
	const struct device *chosen = NULL;

	if (!lines)
		return false;
	if (read_devices(devices, lines, error))
		chosen = pick_device(devices, choice, error);
	if (!chosen || !is_sound(chosen, error)) {
		g_prefix_error(error, "%s: ", path);
		return false;
	}
	*report = chosen->report;
	return true;
}

static bool is_missing(const struct report *report, enum attribute attribute)
{
	bool no_srqs = report->line[0][MAX_SRQ] && !report->value[0][MAX_SRQ];

	if (!fields[attribute].name || fields[attribute].optional ||
	    (no_srqs && (attribute == MAX_SRQ_WR || attribute == MAX_SRQ_SGE)))
		return false;

	for (unsigned int port = 0; port <= MAX_PORTS; port++)
		if (report->line[port][attribute])
			return false;
	return true;
}

char *report_gaps(const struct report *report)
{
	GString *names = g_string_new(NULL);

	for (enum attribute attribute = 0; attribute < ATTRIBUTES; attribute++)
		if (is_missing(report, attribute))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       fields[attribute].name);
	return g_string_free(names, !names->len);
}
