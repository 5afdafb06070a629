// SPDX-License-Identifier: GPL-2.0
/*
 * What firmware asks of the driver. A management controller (BMC) that shares an
 * Ethernet port gets its frames through QPs of firmware's own. The host keeps
 * the group table that steers frames, so firmware must ask for their entries.
 */
#include <linux/bitfield.h>
#include <linux/slab.h>

#include "priv.h"

/* What GET_OP_REQ answers. */
struct cx_mlx4_request {
	u8 reserved0[20];
	__be16 token;
	u8 reserved1[4];
	__be16 opcode;			/* of the command that it wants run */
	u8 reserved2[8];
	__be32 members;
	u8 reserved3[8];
	u8 gid[CX_MLX4_GID_SIZE];
	__be32 qp[CX_MLX4_MCG_QPS];
};

static_assert(offsetof(struct cx_mlx4_request, gid) == 0x30);

#define REQUEST_OPCODE		GENMASK(11, 0)
#define MEMBERS_PROTOCOL	GENMASK(31, 30)
#define MEMBERS_LEAVE		BIT(24)
#define MEMBERS_COUNT		GENMASK(23, 0)

/* GET_OP_REQ, as the answer to a request. A status of 0 says that it was served. */
#define ACKNOWLEDGE		1
#define ACK_TOKEN		GENMASK(31, 16)
#define ACK_STATUS		GENMASK(15, 0)

static int cx_mlx4_steer_for_firmware(struct cx_mlx4_dev *mdev, const struct cx_mlx4_request *req)
{
	u32 members = be32_to_cpu(req->members);
	u32 protocol = FIELD_GET(MEMBERS_PROTOCOL, members);
	u32 count = FIELD_GET(MEMBERS_COUNT, members);
	int err = 0;

	if (count > ARRAY_SIZE(req->qp))
		return -EINVAL;
	/* Without groups for Ethernet, firmware steers by itself. */
	if (protocol == MLX4_PROT_ETH && !mdev->caps.steers_by_group)
		return 0;

	for (u32 i = 0; i < count && !err; i++) {
		u32 qpn = be32_to_cpu(req->qp[i]) & CX_MLX4_NUMBER_MASK;

		if (members & MEMBERS_LEAVE)
			err = cx_mlx4_mcg_detach(mdev, protocol, req->gid, qpn);
		else
			err = cx_mlx4_mcg_attach(mdev, protocol, req->gid, qpn, false);
	}
	return err;
}

static void cx_mlx4_serve_request(struct cx_mlx4_priv *priv)
{
	struct cx_mlx4_request *req = priv->requests.buffer;
	struct cx_mlx4_dev *mdev = &priv->mdev;
	u32 opcode;
	int err;

	err = cx_mlx4_run(mdev, GET_OP_REQ, 0, CX_MLX4_OUT(req), .insist = true);
	if (err)
		return;

	opcode = FIELD_GET(REQUEST_OPCODE, be16_to_cpu(req->opcode));
	err = opcode == MLX4_CMD_WRITE_MCG ? cx_mlx4_steer_for_firmware(mdev, req) : -EINVAL;
	if (err && !cx_dead(&mdev->dev))
		cx_warn_limited(&mdev->dev, "cannot serve firmware's request %#x (%pe); a BMC that shares a port may lose its network\n",
				opcode, ERR_PTR(err));
	cx_mlx4_run(mdev, GET_OP_REQ,
		    FIELD_PREP(ACK_TOKEN, be16_to_cpu(req->token)) | FIELD_PREP(ACK_STATUS, -err),
		    .op_modifier = ACKNOWLEDGE, .insist = true);
}

static void cx_mlx4_request_work(struct work_struct *work)
{
	struct cx_mlx4_priv *priv = container_of(work, typeof(*priv), requests.work);

	while (READ_ONCE(priv->requests.serving) &&
	       atomic_dec_if_positive(&priv->requests.waiting) >= 0)
		cx_mlx4_serve_request(priv);
}

/* One comes for each request, and the first may come before commands can overlap. */
void cx_mlx4_request_event(struct cx_mlx4_priv *priv)
{
	atomic_inc(&priv->requests.waiting);
	if (priv->requests.serving)
		queue_work(cx_service_queue, &priv->requests.work);
}

static void cx_mlx4_set_serving(struct cx_mlx4_priv *priv, bool serving)
{
	spin_lock_irq(&priv->control_eq.lock);
	WRITE_ONCE(priv->requests.serving, serving);
	spin_unlock_irq(&priv->control_eq.lock);
}

int cx_mlx4_requests_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	priv->requests.buffer = kmalloc(sizeof(*priv->requests.buffer), GFP_KERNEL);
	if (!priv->requests.buffer)
		return -ENOMEM;
	INIT_WORK(&priv->requests.work, cx_mlx4_request_work);
	cx_mlx4_set_serving(priv, true);
	queue_work(cx_service_queue, &priv->requests.work);
	return 0;
}

/* Firmware's groups stay in the table until the adapter is closed. */
void cx_mlx4_requests_stop(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	cx_mlx4_set_serving(priv, false);
	cancel_work_sync(&priv->requests.work);
	kfree(priv->requests.buffer);
}
