/* SPDX-License-Identifier: GPL-2.0 */
/* Page faults: the card has stopped a QP at a page that a key's table lacks. */
#ifndef CONNECTX_MLX5_PAGING_H
#define CONNECTX_MLX5_PAGING_H

#include <connectx/mlx5/cmd.h>

/**
 * struct cx_mlx5_fault - one page fault, in the transport scheme
 * @in_wqe: the address is in a WQE. Otherwise a peer has named it.
 * @type: MLX5_WQE_PF_TYPE_* in a WQE; otherwise MLX5_PFAULT_* bits
 * @packet_length: of the packet that a responder could not place
 * @queue: the QP or SRQ
 * @token: firmware's name for the fault
 * @committed: the bytes of the message that are done
 * @wqe_index: the WQE's counter in its ring
 * @key: the peer's R_Key
 * @length: of the peer's message, or 0 if the card does not know it
 * @address: where that message starts
 */
struct cx_mlx5_fault {
	bool in_wqe;
	u8 type;
	u16 packet_length;
	u32 queue;
	u32 token;
	u32 committed;
	u16 wqe_index;
	u32 key;
	u32 length;
	u64 address;
};

struct cx_mlx5_faults;
typedef void cx_mlx5_fault_server(void *owner, const struct cx_mlx5_fault *fault);

struct cx_mlx5_faults *cx_mlx5_faults_open(struct cx_mlx5_dev *mdev, cx_mlx5_fault_server *serve,
					   void *owner);
void cx_mlx5_faults_close(struct cx_mlx5_faults *faults);
void cx_mlx5_fault_resume(struct cx_mlx5_dev *mdev, const struct cx_mlx5_fault *fault, bool error);

#endif
