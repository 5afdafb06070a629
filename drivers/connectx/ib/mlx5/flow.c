// SPDX-License-Identifier: GPL-2.0
/* Flows: from the verbs' specifications to a rule of the card's. */
#include <linux/etherdevice.h>
#include <linux/in.h>

#include "raw.h"

#define OUTER(field)		__mlx5_bit_off(fte_match_param, outer_headers.field)
#define SPEC_BIT(spec, field)	(offsetof(typeof(((union ib_flow_spec *)0)->spec.val), field) * 8)

/* Both sides count bits from the top of the first byte. */
struct cx_mlx5_flow_field {
	u16 type;		/* enum ib_flow_spec_type */
	u16 from;		/* in the specification's filter */
	u16 to;			/* in an fte_match_param */
	u16 bits;
};

#define FIELD(type, spec, field, first, target, bits) \
	{ IB_FLOW_SPEC_##type, SPEC_BIT(spec, field) + (first), OUTER(target), bits }

static const struct cx_mlx5_flow_field cx_mlx5_flow_fields[] = {
	FIELD(ETH, eth, dst_mac, 0, dmac_47_16, 48),
	FIELD(ETH, eth, src_mac, 0, smac_47_16, 48),
	FIELD(ETH, eth, ether_type, 0, ethertype, 16),
	FIELD(ETH, eth, vlan_tag, 0, first_prio, 16),
	FIELD(IPV4, ipv4, src_ip, 0, src_ipv4_src_ipv6.ipv4_layout.ipv4, 32),
	FIELD(IPV4, ipv4, dst_ip, 0, dst_ipv4_dst_ipv6.ipv4_layout.ipv4, 32),
	FIELD(IPV4, ipv4, proto, 0, ip_protocol, 8),
	FIELD(IPV4, ipv4, tos, 0, ip_dscp, 6),
	FIELD(IPV4, ipv4, tos, 6, ip_ecn, 2),
	FIELD(IPV6, ipv6, src_ip, 0, src_ipv4_src_ipv6, 128),
	FIELD(IPV6, ipv6, dst_ip, 0, dst_ipv4_dst_ipv6, 128),
	FIELD(IPV6, ipv6, next_hdr, 0, ip_protocol, 8),
	FIELD(IPV6, ipv6, traffic_class, 0, ip_dscp, 6),
	FIELD(IPV6, ipv6, traffic_class, 6, ip_ecn, 2),
	FIELD(TCP, tcp_udp, dst_port, 0, tcp_dport, 16),
	FIELD(TCP, tcp_udp, src_port, 0, tcp_sport, 16),
	FIELD(UDP, tcp_udp, dst_port, 0, udp_dport, 16),
	FIELD(UDP, tcp_udp, src_port, 0, udp_sport, 16),
};

/* Where a specification has its filter, and what its mere presence says of a frame. */
struct cx_mlx5_flow_header {
	u16 type;
	u8 value, mask, size;
	u8 implied_bits;
	u16 implied_at;
	u16 implied;
};

#define HEADER(type, spec, ...)								\
	{ IB_FLOW_SPEC_##type, offsetof(union ib_flow_spec, spec.val),			\
	  offsetof(union ib_flow_spec, spec.mask), sizeof_field(union ib_flow_spec, spec.val), \
	  __VA_ARGS__ }

static const struct cx_mlx5_flow_header cx_mlx5_flow_headers[] = {
	HEADER(ETH, eth),
	HEADER(IPV4, ipv4, 16, OUTER(ethertype), ETH_P_IP),
	HEADER(IPV6, ipv6, 16, OUTER(ethertype), ETH_P_IPV6),
	HEADER(TCP, tcp_udp, 8, OUTER(ip_protocol), IPPROTO_TCP),
	HEADER(UDP, tcp_udp, 8, OUTER(ip_protocol), IPPROTO_UDP),
};

static u8 cx_mlx5_flow_bit(u32 at)
{
	return 0x80 >> at % 8;
}

/* Returns false if the rule already wants the other value there. */
static bool cx_mlx5_flow_want(struct cx_mlx5_rule_attr *rule, u32 at, bool set)
{
	u8 *mask = (u8 *)rule->mask.bits + at / 8, *value = (u8 *)rule->value + at / 8;
	u8 bit = cx_mlx5_flow_bit(at);

	if (*mask & bit)
		return !!(*value & bit) == set;
	rule->mask.criteria = MLX5_MATCH_OUTER_HEADERS;
	*mask |= bit;
	*value |= set ? bit : 0;
	return true;
}

/* Moves a field's bits out of @mask and into the rule. */
static bool cx_mlx5_flow_take_field(struct cx_mlx5_rule_attr *rule,
				    const struct cx_mlx5_flow_field *field, u8 *mask, const u8 *value)
{
	for (u32 i = 0; i < field->bits; i++) {
		u32 at = field->from + i;
		u8 bit = cx_mlx5_flow_bit(at);

		if (mask[at / 8] & bit && !cx_mlx5_flow_want(rule, field->to + i, value[at / 8] & bit))
			return false;
		mask[at / 8] &= ~bit;
	}
	return true;
}

/* Uses up the specification's mask. What is left of it, the card cannot match. */
static int cx_mlx5_flow_match(struct cx_mlx5_rule_attr *rule,
			      const struct cx_mlx5_flow_header *header, union ib_flow_spec *spec)
{
	u8 *mask = (u8 *)spec + header->mask, *value = (u8 *)spec + header->value;
	bool agrees = true;

	if (spec->type == IB_FLOW_SPEC_ETH && spec->eth.mask.vlan_tag)
		cx_mlx5_flow_want(rule, OUTER(cvlan_tag), true);
	for (u32 i = 0; i < header->implied_bits; i++)
		agrees &= cx_mlx5_flow_want(rule, header->implied_at + i,
					    header->implied & BIT(header->implied_bits - 1 - i));
	for (size_t i = 0; i < ARRAY_SIZE(cx_mlx5_flow_fields); i++)
		if (cx_mlx5_flow_fields[i].type == spec->type)
			agrees &= cx_mlx5_flow_take_field(rule, &cx_mlx5_flow_fields[i], mask, value);
	if (!agrees)
		return -EINVAL;
	return memchr_inv(mask, 0, header->size) ? -EOPNOTSUPP : 0;
}

static int cx_mlx5_flow_take_spec(struct cx_mlx5_rule_attr *rule, union ib_flow_spec *spec)
{
	if (spec->type == IB_FLOW_SPEC_ACTION_DROP) {
		rule->tir = NULL;
		return 0;
	}
	if (spec->type == IB_FLOW_SPEC_ACTION_TAG) {
		rule->tag = spec->flow_tag.tag_id;
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(cx_mlx5_flow_headers); i++)
		if (cx_mlx5_flow_headers[i].type == spec->type)
			return cx_mlx5_flow_match(rule, &cx_mlx5_flow_headers[i], spec);
	return -EOPNOTSUPP;
}

static bool cx_mlx5_flow_is_multicast(const struct cx_mlx5_rule_attr *rule)
{
	const void *value = MLX5_ADDR_OF(fte_match_param, rule->value, outer_headers);
	const __be32 *ipv4 = MLX5_ADDR_OF(fte_match_set_lyr_2_4, value,
					  dst_ipv4_dst_ipv6.ipv4_layout.ipv4);

	return is_multicast_ether_addr(MLX5_ADDR_OF(fte_match_set_lyr_2_4, value, dmac_47_16)) ||
	       (MLX5_GET(fte_match_set_lyr_2_4, value, ethertype) != ETH_P_IPV6 &&
		ipv4_is_multicast(*ipv4));
}

static int cx_mlx5_destroy_flow(struct ib_flow *ibflow)
{
	struct cx_mlx5_ib_flow *flow = container_of(ibflow, struct cx_mlx5_ib_flow, ib);

	while (flow->num_rules--)
		cx_mlx5_rule_remove(to_cx_mlx5(to_cx_ibdev(ibflow->device)->dev),
				    &flow->rules[flow->num_rules]);
	if (flow->tir)
		cx_mlx5_claim_release(flow->tir);
	kfree(flow);
	return 0;
}

/* With @halves, it is the rule as it stands and then the same for unicast. */
static struct ib_flow *cx_mlx5_flow_add(struct ib_device *ib, struct cx_mlx5_rule_attr *rule,
					bool halves)
{
	struct cx_mlx5_ib_flow *flow = kzalloc(sizeof(*flow), GFP_KERNEL_ACCOUNT);

	if (!flow)
		return ERR_PTR(-ENOMEM);
	flow->ib.device = ib;
	for (; flow->num_rules <= halves; flow->num_rules++) {
		int err = cx_mlx5_rule_add(to_cx_mlx5(to_cx_ibdev(ib)->dev),
					   &flow->rules[flow->num_rules], rule);

		if (err) {
			cx_mlx5_destroy_flow(&flow->ib);
			return ERR_PTR(cx_ib_refuse(ib, err, "cannot add a rule: error %d", err));
		}
		memset(rule->value, 0, sizeof(rule->value));
	}
	return &flow->ib;
}

struct ib_flow *cx_mlx5_flow_open(struct ib_device *ib, struct cx_mlx5_rule_attr *rule,
				  u16 priority, bool passes_on)
{
	/* DPDK counts the priorities by trying them. */
	if (priority >= CX_MLX5_FLOW_PRIORITIES)
		return ERR_PTR(cx_ib_refuse(ib, -ENOMEM, "there is no flow priority %u", priority));
	if (rule->tag > CX_MLX5_NUMBER_MASK)
		return ERR_PTR(cx_ib_refuse(ib, -EINVAL, "a flow tag has 24 bits"));
	if (passes_on && !to_cx_mlx5(to_cx_ibdev(ib)->dev)->caps.passes_frames_on)
		return ERR_PTR(cx_ib_refuse(ib, -EOPNOTSUPP, "firmware cannot pass a frame on"));

	rule->stage = CX_MLX5_STAGE_RULES + 2 * priority + !passes_on;
	if (passes_on && rule->tir)
		rule->onward = rule->stage + 1;
	else if (!passes_on && cx_mlx5_flow_is_multicast(rule))
		rule->stage = CX_MLX5_STAGE_MULTICAST;
	return cx_mlx5_flow_add(ib, rule, false);
}

static struct ib_flow *cx_mlx5_flow_open_normal(struct ib_device *ib, struct ib_flow_attr *attr,
						struct cx_mlx5_rule_attr *rule)
{
	union ib_flow_spec *spec = (void *)(attr + 1);

	for (u8 i = 0; i < attr->num_of_specs; i++, spec = (void *)spec + spec->size) {
		int err = cx_mlx5_flow_take_spec(rule, spec);

		if (err)
			return ERR_PTR(cx_ib_refuse(ib, err, "cannot match by specification %#x",
						    spec->type));
	}
	return cx_mlx5_flow_open(ib, rule, attr->priority, attr->flags & IB_FLOW_ATTR_FLAGS_DONT_TRAP);
}

/* Multicast has an entry of its own, which both kinds of default rule share. */
static struct ib_flow *cx_mlx5_flow_open_default(struct ib_device *ib, struct ib_flow_attr *attr,
						 struct cx_mlx5_rule_attr *rule)
{
	cx_mlx5_flow_want(rule, OUTER(dmac_47_16) + 7, true);
	rule->stage = CX_MLX5_STAGE_LEFTOVERS;
	return cx_mlx5_flow_add(ib, rule, attr->type == IB_FLOW_ATTR_ALL_DEFAULT);
}

static struct ib_flow *cx_mlx5_create_flow(struct ib_qp *qp, struct ib_flow_attr *attr,
					   struct ib_udata *udata)
{
	struct cx_mlx5_rule_attr *rule __free(kfree) = kzalloc(sizeof(*rule), GFP_KERNEL);
	struct ib_device *ib = qp->device;

	if (!rule)
		return ERR_PTR(-ENOMEM);
	if (!cx_ib_request_is_empty(udata) || attr->flags & ~IB_FLOW_ATTR_FLAGS_DONT_TRAP ||
	    attr->type > IB_FLOW_ATTR_MC_DEFAULT)
		return ERR_PTR(cx_ib_refuse(ib, -EOPNOTSUPP, "flow type %d with flags %#x is not supported",
					    attr->type, attr->flags));
	rule->tir = cx_mlx5_raw_qp_tir(qp);
	if (!rule->tir)
		return ERR_PTR(cx_ib_refuse(ib, -EINVAL, "a flow needs a raw QP that receives"));
	if (attr->type == IB_FLOW_ATTR_NORMAL)
		return cx_mlx5_flow_open_normal(ib, attr, rule);
	return cx_mlx5_flow_open_default(ib, attr, rule);
}

const struct ib_device_ops cx_mlx5_flow_verbs = {
	.create_flow = cx_mlx5_create_flow,
	.destroy_flow = cx_mlx5_destroy_flow,
};
