/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Virtual functions. One has a BAR of doorbells, its own memory and interrupts,
 * and no command register. It asks the physical function's driver through a
 * channel, and that driver issues the command. So firmware learns whose each
 * object is, and little else: who may name what is the driver's to check.
 */
#ifndef CXEMU_MLX4_SRIOV_H
#define CXEMU_MLX4_SRIOV_H

#include "ether.h"

#define MAX_FUNCTIONS	128
#define FUNCTION_MASK	0xff		/* of an address or a modifier that names one */
#define PD_MARK_SHIFT	17
#define PD_MARK_MASK	(0x7f << PD_MARK_SHIFT)
#define VF_EQS		12		/* and as many MSI-X vectors */

#define for_each_function(each, hca)					\
	for (struct function *each = &(hca)->physical; each;		\
	     each = mlx4_function(hca, each->card->function + 1))

static inline bool is_virtual(const struct function *function)
{
	return function->card->physical;
}

/* function.c. The first two return NULL if there is none; the second has then refused. */
struct function *mlx4_function(struct mlx4 *hca, u64 number);
struct function *mlx4_find_function(struct call *call, u64 number);
struct function *mlx4_find_virtual(struct call *call, u64 number);
/* Whether it is a virtual function whose memory is out of reach. No driver can prevent that. */
bool mlx4_is_gone(const struct function *function);
bool mlx4_require_present(struct call *call, const struct function *function);
u32 mlx4_pd_mark(const struct function *function);
bool mlx4_place_eq(struct call *call, u32 *index);
size_t mlx4_count_eqs(struct mlx4 *hca);
bool mlx4_query_func(struct call *call);
bool mlx4_access_mem(struct call *call);

/* virtual.c */
bool mlx4_describe_virtual(const struct card *card, struct profile *profile, GError **error);
void mlx4_create_virtual(struct card *card);
void mlx4_reset_virtual(struct function *function);
bool mlx4_inform_flr_done(struct call *call);

/* channel.c. The first two are the physical function's side, and the next a virtual one's. */
u32 mlx4_read_channels(struct mlx4 *hca, u64 offset);
void mlx4_write_channels(struct mlx4 *hca, u64 offset, u32 value);
u32 mlx4_read_channel(const struct function *function, u64 offset);
void mlx4_write_channel(struct function *function, u64 offset, u32 value);
bool mlx4_channel_is_online(const struct function *function);
bool mlx4_arm_comm_channel(struct call *call);

/* vport.c. Those that return false have dropped the frame or packet. */
bool mlx4_take_updates(struct call *call, u8 *context);
void mlx4_police_path(const struct mlx4_qp *qp, struct path *path);
void mlx4_police_datagram(const struct mlx4_qp *qp, struct path *path);
bool mlx4_police_sent_frame(const struct mlx4_qp *qp, struct frame *frame);
bool mlx4_police_received_frame(const struct mlx4_qp *qp, const struct mlx4_qp *sender,
				const struct frame_details *details);
bool mlx4_takes_packet(struct qp *qp, const struct packet *packet);
void mlx4_hide_tag(const struct mlx4_qp *qp, u8 *cqe);
void mlx4_add_addresses(struct mlx4 *hca, struct json_object *status);

#endif
