// SPDX-License-Identifier: GPL-2.0
/* Send WQEs in the --fields log. Payloads and inline translations are left out. */
#include "mkey.h"
#include "qp.h"

#define CONTROL(name)	IFC_PLACE(control_segment, name)
#define DATAGRAM(name)	IFC_PLACE(datagram_segment, name)
#define UMR(name)	IFC_PLACE(umr_segment, name)
#define BSF(name)	IFC_PLACE(bsf, name)
#define DOMAIN(name)	IFC_PLACE(bsf_domain, name)

static const struct field control_fields[] = {
	{ CONTROL(modifier) }, { CONTROL(index), .address = true }, { CONTROL(opcode) },
	{ CONTROL(qpn), .handle = "qp" }, { CONTROL(octowords) },
	{ CONTROL(signature), .address = true }, { CONTROL(fence) }, { CONTROL(signaled) },
	{ CONTROL(with_event) }, { CONTROL(solicited) },
	{ }
};

static const struct field xrc_fields[] = {
	{ IFC_PLACE(xrc_segment, srqn), .handle = "srq" },
	{ }
};

static const struct field datagram_fields[] = {
	{ DATAGRAM(qkey) }, { DATAGRAM(extended) }, { DATAGRAM(qpn), .handle = "qp" },
	{ DATAGRAM(stat_rate) }, { DATAGRAM(sl) }, { DATAGRAM(force_loopback) }, { DATAGRAM(mlid) },
	{ DATAGRAM(rlid) }, { DATAGRAM(rmac) }, { DATAGRAM(tclass) }, { DATAGRAM(hop_limit) },
	{ DATAGRAM(grh) }, { DATAGRAM(sgid_index) }, { DATAGRAM(flow_label) }, { DATAGRAM(rgid) },
	{ }
};

static const struct field ethernet_fields[] = {
	{ IFC_PLACE(ethernet_segment, checksums) }, { IFC_PLACE(ethernet_segment, mss) },
	{ IFC_PLACE(ethernet_segment, insert_tag) }, { IFC_PLACE(ethernet_segment, inline_size) },
	{ }
};

static const struct field remote_fields[] = {
	{ IFC_PLACE(remote_segment, address), .address = true },
	{ IFC_PLACE(remote_segment, rkey), .handle = "mkey" },
	{ }
};

static const struct field atomic_fields[] = {
	{ IFC_PLACE(atomic_segment, swap_add) }, { IFC_PLACE(atomic_segment, compare) },
	{ }
};

static const struct field data_fields[] = {
	{ IFC_PLACE(data_segment, byte_count) },
	{ IFC_PLACE(data_segment, lkey), .handle = "mkey" },
	{ IFC_PLACE(data_segment, address), .address = true },
	{ }
};

static const struct field inline_fields[] = {
	{ IFC_PLACE(data_segment, is_inline) }, { IFC_PLACE(data_segment, byte_count) },
	{ }
};

static const struct field umr_fields[] = {
	{ UMR(is_inline) }, { UMR(check_free) }, { UMR(offset_given) }, { UMR(check_qpn) },
	{ UMR(octowords) }, { UMR(offset) }, { UMR(mask) }, { UMR(offset_high) },
	{ }
};

static const struct field bsf_fields[] = {
	{ BSF(size) }, { BSF(same_blocks) }, { BSF(check_mask) }, { BSF(wire_selector) },
	{ BSF(memory_selector) }, { BSF(raw_data_size) }, { BSF(wire_psv), .handle = "psv" },
	{ BSF(memory_psv), .handle = "psv" },
	{ }
};

static const struct field domain_fields[] = {
	{ DOMAIN(valid) }, { DOMAIN(refresh) }, { DOMAIN(app_tag) }, { DOMAIN(ref_tag) },
	{ DOMAIN(guard_type) }, { DOMAIN(repeat) }, { DOMAIN(seed) }, { DOMAIN(increment) },
	{ DOMAIN(escape) }, { DOMAIN(app_mask) },
	{ }
};

static const struct field psv_fields[] = {
	{ IFC_PLACE(psv_segment, psv), .handle = "psv" }, { IFC_PLACE(psv_segment, guard) },
	{ IFC_PLACE(psv_segment, app_tag) }, { IFC_PLACE(psv_segment, ref_tag) },
	{ }
};

struct record *mlx5_log_wqe(struct hca_qp *qp, const char *opcode, const u8 *control)
{
	bool keyed = wqe_opcode(control) == OPCODE_UMR || wqe_opcode(control) == OPCODE_SEND_INV;
	const struct field last = { "control.immediate", .handle = keyed ? "mkey" : NULL };
	u32 immediate = IFC_GET(control_segment, control, immediate);
	struct record *record;
	char name[32];

	snprintf(name, sizeof(name), "%s/%s", mlx5_qp_type.variant(&qp->object), opcode);
	record = record_begin(qp->object.hca->card, "wqe", name, "qp", qp->object.id);
	record_layout(record, "control", control_fields, control,
		      IFC_BIT(control_segment, immediate) / 8);
	if (keyed || immediate)
		record_value(record, &last, immediate);
	return record;
}

static void log_datagram(struct record *record, const u8 *bytes, size_t size, bool dc)
{
	u8 whole[IFC_SIZE(datagram_segment)] = { };

	memcpy(whole, bytes, size);
	if (dc) {
		record_value(record, &(struct field){ "datagram.dc_key" }, get_be64(whole));
		put_be64(whole, 0);
	}
	/* With a MAC, rlid is RoCE's UDP port, which without a flow label is picked at random. */
	if (IFC_GET(datagram_segment, whole, rmac) && IFC_GET(datagram_segment, whole, rlid) &&
	    !IFC_GET(datagram_segment, whole, flow_label)) {
		record_value(record, &(struct field){ "datagram.rlid", .address = true },
			     IFC_GET(datagram_segment, whole, rlid));
		IFC_SET(datagram_segment, whole, rlid, 0);
	}
	record_layout(record, "datagram", datagram_fields, whole, sizeof(whole));
}

static void log_bsf(struct record *record, const u8 *bsf)
{
	record_layout(record, "bsf", bsf_fields, bsf, IFC_BIT(bsf, wire) / 8);
	record_layout(record, "bsf.wire", domain_fields, IFC_AT(bsf, bsf, wire), IFC_SIZE(bsf_domain));
	record_layout(record, "bsf.memory", domain_fields, IFC_AT(bsf, bsf, memory),
		      IFC_SIZE(bsf_domain));
}

void mlx5_log_segment(struct record *record, enum segment segment, unsigned int number,
		      const u8 *bytes, size_t size)
{
	g_autofree char *data = g_strdup_printf("data%u", number);

	switch (segment) {
	case SEGMENT_XRC:
		return record_layout(record, "xrc", xrc_fields, bytes, size);
	case SEGMENT_DATAGRAM:
	case SEGMENT_DC:
		return log_datagram(record, bytes, size, segment == SEGMENT_DC);
	case SEGMENT_ETHERNET:
		return record_layout(record, "ethernet", ethernet_fields, bytes,
				     IFC_BIT(ethernet_segment, tag) / 8);
	case SEGMENT_REMOTE:
		return record_layout(record, "remote", remote_fields, bytes, size);
	case SEGMENT_ATOMIC:
		return record_layout(record, "atomic", atomic_fields, bytes, size);
	case SEGMENT_MASKS:
		return record_layout(record, "masks", atomic_fields, bytes, size);
	case SEGMENT_DATA:
		return record_layout(record, data, data_fields, bytes, size);
	case SEGMENT_INLINE:
		return record_layout(record, "inline", inline_fields, bytes, sizeof(u32));
	case SEGMENT_UMR:
		return record_layout(record, "umr", umr_fields, bytes, size);
	case SEGMENT_MKC:
		return mlx5_log_mkc(record, bytes);
	case SEGMENT_BSF:
		return log_bsf(record, bytes);
	case SEGMENT_PSV:
		return record_layout(record, "psv", psv_fields, bytes, size);
	}
}
