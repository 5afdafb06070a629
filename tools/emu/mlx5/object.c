// SPDX-License-Identifier: GPL-2.0
/* The life of firmware objects. */
#include "io/report.h"
#include "uctx.h"

static const struct object_type *const types[OBJECT_KINDS] = {
	[OBJECT_FLOW_GROUP] = &mlx5_flow_group_type,
	[OBJECT_FLOW_TABLE] = &mlx5_flow_table_type,
	[OBJECT_FLOW_COUNTER] = &mlx5_flow_counter_type,
	[OBJECT_SCHEDULING_ELEMENT] = &mlx5_scheduling_element_type,
	[OBJECT_TIR] = &mlx5_tir_type,
	[OBJECT_RQT] = &mlx5_rqt_type,
	[OBJECT_QP] = &mlx5_qp_type,
	[OBJECT_TIS] = &mlx5_tis_type,
	[OBJECT_SRQ] = &mlx5_srq_type,
	[OBJECT_MKEY] = &mlx5_mkey_type,
	[OBJECT_MEMIC] = &mlx5_memic_type,
	[OBJECT_PSV] = &mlx5_psv_type,
	[OBJECT_CQ] = &mlx5_cq_type,
	[OBJECT_EQ] = &mlx5_eq_type,
	[OBJECT_COUNTER_SET] = &mlx5_counter_set_type,
	[OBJECT_TRANSPORT_DOMAIN] = &mlx5_transport_domain_type,
	[OBJECT_XRCD] = &mlx5_xrcd_type,
	[OBJECT_PD] = &mlx5_pd_type,
	[OBJECT_UAR] = &mlx5_uar_type,
	[OBJECT_UMEM] = &mlx5_umem_type,
	[OBJECT_UCTX] = &mlx5_uctx_type,
};

static const enum object_kind role_kinds[OBJECT_ROLES] = {
	[ROLE_PD] = OBJECT_PD,
	[ROLE_UAR] = OBJECT_UAR,
	[ROLE_EQ] = OBJECT_EQ,
	[ROLE_SEND_CQ] = OBJECT_CQ,
	[ROLE_RECV_CQ] = OBJECT_CQ,
	[ROLE_SRQ] = OBJECT_SRQ,
	[ROLE_XRCD] = OBJECT_XRCD,
	[ROLE_COUNTER_SET] = OBJECT_COUNTER_SET,
	[ROLE_TRANSPORT_DOMAIN] = OBJECT_TRANSPORT_DOMAIN,
	[ROLE_TIS] = OBJECT_TIS,
	[ROLE_RQ] = OBJECT_QP,
	[ROLE_RQT] = OBJECT_RQT,
	[ROLE_FLOW_TABLE] = OBJECT_FLOW_TABLE,
	[ROLE_PARENT] = OBJECT_SCHEDULING_ELEMENT,
	[ROLE_MEMIC] = OBJECT_MEMIC,
	[ROLE_RECORD] = OBJECT_UMEM,
	[ROLE_OWNER] = OBJECT_UCTX,
};

struct object *mlx5_object_new(struct hca *hca, const struct object_type *type)
{
	u32 end = MIN(type->first + type->limit(hca), type->end), id;
	struct object *object;

	if (!table_next_free(&hca->objects[type->kind], type->first, end, &id))
		return NULL;

	object = g_malloc0(type->size);
	object->type = type;
	object->hca = hca;
	object->id = id;
	object->footprint = type->context_size;
	return object;
}

void mlx5_object_publish(struct object *object)
{
	struct hca *hca = object->hca;

	table_insert(&hca->objects[object->type->kind], object->id, object);
	object->published = true;
	hca->pages.used += object->footprint;
	hca->pages.grown |= !!object->footprint;
}

void mlx5_object_free(struct object *object)
{
	struct hca *hca = object->hca;

	if (object->type->release)
		object->type->release(object);
	if (object->published) {
		table_remove(&hca->objects[object->type->kind], object->id);
		hca->pages.used -= object->footprint;
	}
	for (enum object_role role = 0; role < OBJECT_ROLES; role++)
		mlx5_object_depend(object, role, NULL);

	object->published = false;
	if (!object->users)
		g_free(object);
}

void *mlx5_object_find(struct hca *hca, const struct object_type *type, u32 id)
{
	return table_find(&hca->objects[type->kind], id);
}

void *mlx5_named(struct command *command, const struct object_type *type, u32 id)
{
	struct object *object = mlx5_object_find(command->hca, type, id);

	if (!object)
		mlx5_refuse(command, BAD_RESOURCE, "there is no %s %#x", type->name, id);
	else if (is_user(command->uid) && object->uid != command->uid && object->uid != SHARED_UID)
		mlx5_refuse(command, BAD_RESOURCE, "%s %#x is neither shared nor uid %#x's",
			    type->name, id, command->uid);
	else
		return object;
	return NULL;
}

struct object *mlx5_object_hold(struct object *object)
{
	object->users++;
	return object;
}

void mlx5_object_put(struct object *object)
{
	if (!--object->users && !object->published)
		g_free(object);
}

static void put_listed(void *object)
{
	mlx5_object_put(object);
}

GPtrArray *mlx5_object_list(void)
{
	return g_ptr_array_new_with_free_func(put_listed);
}

void mlx5_object_depend(struct object *object, enum object_role role, struct object *other)
{
	struct object *former = object->uses[role];

	object->uses[role] = other ? mlx5_object_hold(other) : NULL;
	if (former)
		mlx5_object_put(former);
}

bool mlx5_use(struct command *command, enum object_role role, u32 id)
{
	struct object *other = mlx5_named(command, types[role_kinds[role]], id);

	if (other)
		mlx5_object_depend(command->object, role, other);
	return other;
}

void mlx5_objects_report_leaks(struct hca *hca)
{
	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
		card_leak(hca->card, types[kind]->name, table_count(&hca->objects[kind]));
	card_leak(hca->card, "L2 table entries",
		  hca->nic.l2_table ? g_hash_table_size(hca->nic.l2_table) : 0);
}

static void drop_object(void *object, void *unused)
{
	mlx5_object_free(object);
}

void mlx5_objects_drop(struct hca *hca)
{
	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++) {
		table_for_each(&hca->objects[kind], drop_object, NULL);
		table_clear(&hca->objects[kind], NULL);
	}
}

struct json_object *mlx5_objects_status(struct hca *hca)
{
	struct json_object *counts = json_object_new_object();

	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
		json_add_number(counts, types[kind]->name, table_count(&hca->objects[kind]));
	return counts;
}
