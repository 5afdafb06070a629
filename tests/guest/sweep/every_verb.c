// SPDX-License-Identifier: GPL-2.0
/*
 * every-verb: for each line "DEVICE PORT", a new process uses each verb once and
 * checks the data that it moves. It ends at the first error, and leaves the rest
 * to the kernel. The answer is a line with its exit status and its reason.
 *
 * One program serves a whole sweep, because starting one takes longer than this.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "frame.h"
#include "paged.h"

static struct end_config small(struct device *dev, enum transport transport)
{
	struct end_config config = end_defaults(dev, transport);

	config.cap = (struct ibv_qp_cap){ 4, 4, 1, 1, 16 };
	config.buffer_bytes = 4 * PAGE;
	return config;
}

/* Every second end would only repeat the first's commands. */
static struct end *talk_to_self(struct device *dev, enum transport transport)
{
	struct end_config config = small(dev, transport);
	struct end *end = end_create(dev, &config);

	end_connect(end, &end->self);
	post_recv(end, 0, 8);
	post_send(end, 8);
	expect_ok(end->send_cq);
	check_equal(expect_ok(end->recv_cq).byte_len, 8 + is_datagram(end) * GRH_BYTES);
	return end;
}

static void use_region(struct end *end, struct ibv_mr *mr)
{
	check_reachable((struct loop){ end, end }, mr->addr, (uintptr_t)mr->addr, mr->rkey, 64);
}

static void use_memory(struct end *end)
{
	int access = ACCESS_ALL | IBV_ACCESS_MW_BIND;
	struct ibv_mr *mr = region_create(end->dev->pd, PAGE, access);
	struct ibv_mw *mw;

	use_region(end, mr);
	must(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, pages_alloc(MIB), MIB, 0));
	must(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, access));
	use_region(end, mr);
	mw = window_create(end->dev, IBV_MW_TYPE_1);
	window_bind(end, mw, (struct ibv_mw_bind_info){ mr, (uintptr_t)mr->addr, 64,
							 ACCESS_REMOTE });
	expect_ok(end->send_cq);
	must(ibv_dealloc_mw(mw));
	must(ibv_dereg_mr(mr));
}

/* By advice, since a fault whose answer firmware refuses would leave its request undone. */
static void use_paging(struct end *end)
{
	struct ibv_mr *mrs[] = { paged_create(end->dev, 32 * PAGE), implicit_create(end->dev) };
	void *pages = mrs[0]->addr;

	for (size_t i = 0; i < ARRAY_SIZE(mrs); i++) {
		must(prefetch(end->dev->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE,
			      sge_at(mrs[i], pages, 32 * PAGE)));
		check_reachable((struct loop){ end, end }, pages, (uintptr_t)pages, mrs[i]->rkey, 64);
		pages_replace(pages, 32 * PAGE);
		must(ibv_dereg_mr(mrs[i]));
	}
}

static void use_connection(struct device *dev)
{
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE, { 1, 1 } };
	struct end *end = talk_to_self(dev, RC);

	must(ibv_resize_cq(end->send_cq, 200));
	must(ibv_modify_cq(end->recv_cq, &moderation));
	use_memory(end);
	if (device_is_mlx5(dev->context->device)) {
		use_paging(end);
		use_device_memory(dev);
	}
	check_equal(qp_query(end->qp).qp_state, IBV_QPS_RTS);
	qp_move(end->qp, IBV_QPS_ERR);
	qp_move(end->qp, IBV_QPS_RESET);
	end_destroy(end);
}

static void use_datagrams(struct device *dev)
{
	struct end *end = talk_to_self(dev, UD_SRQ);
	struct ibv_srq_attr attr = { .srq_limit = 1 };
	union ibv_gid group = group_gid(1);

	must(ibv_modify_srq(end->srq, &attr, IBV_SRQ_LIMIT));
	must(ibv_query_srq(end->srq, &attr));
	must(ibv_attach_mcast(end->qp, &group, GROUP_LID(1)));
	must(ibv_detach_mcast(end->qp, &group, GROUP_LID(1)));
	end_destroy(end);
}

/* The second flow makes a table that goes before the first's. */
static void use_frames(struct device *dev)
{
	static const struct frame like = { .to = { 2, 0, 0, 0, 0, 2 } };
	static const uint8_t key[RSS_KEY_BYTES] = { 1 };
	struct tap *tap = tap_open(dev, 0), *wq = tap_open_wq(dev, 0);
	struct ibv_qp *rss = taps_join(dev, &wq, 0, key);
	struct ibv_flow *flows[] = {
		made(flow_try(tap->qp, &like, MATCH_MAC, 1)), made(flow_try(rss, &like, MATCH_MAC, 0)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(flows); i++)
		must(ibv_destroy_flow(flows[i]));
	must(ibv_destroy_qp(rss));
	must(ibv_destroy_rwq_ind_table(wq->table));
	tap_close(wq);
	tap_close(tap);
}

static void use_every_verb(void)
{
	struct device *dev = device_open();
	__be16 pkey;

	must(ibv_query_pkey(dev->context, chosen.port, 0, &pkey));
	use_connection(dev);
	use_datagrams(dev);
	end_destroy(talk_to_self(dev, XRC));
	if (is_roce(dev))
		use_frames(dev);
	device_close(dev);
}

int main(void)
{
	char name[IBV_SYSFS_NAME_MAX];
	int status;

	verdict = mmap(NULL, sizeof(*verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	setlinebuf(stdout);
	/* This loads the providers, once for all. */
	ibv_free_device_list(made(ibv_get_device_list(NULL)));

	while (scanf("%63s %hhu", name, &chosen.port) == 2) {
		chosen.name = name;
		verdict->reason[0] = '\0';
		if (!fork()) {
			use_every_verb();
			_exit(PASSED);
		}
		check(wait(&status) > 0, "no child: %m");
		printf("%d %s\n", WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		       verdict->reason);
	}
	return 0;
}
