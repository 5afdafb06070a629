/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every firmware object has: a number, the objects that it depends on, and
 * a share of firmware's pages. Each kind's struct begins with a struct object.
 */
#ifndef CXEMU_MLX5_OBJECT_H
#define CXEMU_MLX5_OBJECT_H

#include "core/card.h"

struct command;
struct hca;

/* Each kind comes before those that it can depend on. */
enum object_kind {
	OBJECT_FLOW_GROUP,
	OBJECT_FLOW_TABLE,
	OBJECT_FLOW_COUNTER,
	OBJECT_SCHEDULING_ELEMENT,
	OBJECT_TIR,
	OBJECT_RQT,
	OBJECT_QP,
	OBJECT_TIS,
	OBJECT_SRQ,
	OBJECT_MKEY,
	OBJECT_MEMIC,
	OBJECT_PSV,
	OBJECT_CQ,
	OBJECT_EQ,
	OBJECT_COUNTER_SET,
	OBJECT_TRANSPORT_DOMAIN,
	OBJECT_XRCD,
	OBJECT_PD,
	OBJECT_UAR,
	OBJECT_UMEM,
	OBJECT_UCTX,
	OBJECT_KINDS,
};

enum object_role {
	ROLE_PD,
	ROLE_UAR,
	ROLE_EQ,
	ROLE_SEND_CQ,
	ROLE_RECV_CQ,
	ROLE_SRQ,
	ROLE_XRCD,
	ROLE_COUNTER_SET,
	ROLE_TRANSPORT_DOMAIN,
	ROLE_TIS,
	ROLE_RQ,
	ROLE_RQT,
	ROLE_FLOW_TABLE,
	ROLE_PARENT,
	ROLE_MEMIC,
	ROLE_RECORD,
	ROLE_OWNER,
	OBJECT_ROLES,
};

struct object {
	const struct object_type *type;
	struct hca *hca;
	u32 id;
	u16 uid;			/* of the command that created it */
	u32 users;
	bool published;
	u64 footprint;			/* bytes of firmware's pages */
	struct object *uses[OBJECT_ROLES];
};

/**
 * struct object_type - one kind of object
 * @name: for messages, status and --fields
 * @kind: its table
 * @size: of the emulator's struct
 * @context_size: the bytes of firmware's pages that one takes; an assumed figure
 * @first: the lowest number; those below are firmware's own
 * @end: above the highest number that the interface can carry
 * @unnumbered: commands name one by other means, so its number is not in the answer
 * @limit: how many the card allows
 * @release: optional. Also called for an object whose creation failed halfway.
 * @variant: optional. Names its sort, so that --fields records of one sort can be compared.
 */
struct object_type {
	const char *name;
	enum object_kind kind;
	size_t size;
	u32 context_size;
	u32 first;
	u32 end;
	bool unnumbered;
	u64 (*limit)(const struct hca *hca);
	void (*release)(struct object *object);
	const char *(*variant)(const struct object *object);
};

extern const struct object_type mlx5_qp_type, mlx5_srq_type, mlx5_mkey_type, mlx5_cq_type,
	mlx5_eq_type, mlx5_counter_set_type, mlx5_transport_domain_type, mlx5_xrcd_type,
	mlx5_pd_type, mlx5_uar_type, mlx5_flow_group_type, mlx5_flow_table_type, mlx5_tir_type,
	mlx5_rqt_type, mlx5_tis_type, mlx5_flow_counter_type, mlx5_scheduling_element_type,
	mlx5_memic_type, mlx5_psv_type, mlx5_umem_type, mlx5_uctx_type;

/* Zeroed and numbered, but not yet to be found. NULL if the card has no room. */
struct object *mlx5_object_new(struct hca *hca, const struct object_type *type);
void mlx5_object_publish(struct object *object);
/* Frees its number at once, and its memory once nothing depends on it. */
void mlx5_object_free(struct object *object);
/* Returns the kind's own struct, or NULL. */
void *mlx5_object_find(struct hca *hca, const struct object_type *type, u32 id);
/* Likewise, if the command's sender may name it. Otherwise refuses the command. */
void *mlx5_named(struct command *command, const struct object_type *type, u32 id);

/* Counts a user of @object, and returns it. */
struct object *mlx5_object_hold(struct object *object);
void mlx5_object_put(struct object *object);
/* An empty list for objects that are held, which lets go of them when it is freed. */
GPtrArray *mlx5_object_list(void);
/* Makes @object depend on @other, which may be NULL, in place of what had that role. */
void mlx5_object_depend(struct object *object, enum object_role role, struct object *other);
/* Makes the command's object depend on the one numbered @id, or refuses the command. */
bool mlx5_use(struct command *command, enum object_role role, u32 id);

void mlx5_objects_report_leaks(struct hca *hca);
void mlx5_objects_drop(struct hca *hca);
struct json_object *mlx5_objects_status(struct hca *hca);

#endif
