// SPDX-License-Identifier: GPL-2.0
/* Sends a message to itself through the connection manager, at $ECHO_HOST. */
#include <err.h>
#include <pthread.h>
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTES 10000

static char sent[BYTES], received[BYTES];

static void must(int failed, const char *what)
{
	if (failed)
		err(1, "%s", what);
}

static struct rdma_cm_id *endpoint(int flags)
{
	struct rdma_addrinfo hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP }, *address;
	struct ibv_qp_init_attr qp = { .cap = { 1, 1, 1, 1 }, .sq_sig_all = 1 };
	struct rdma_cm_id *id;

	must(rdma_getaddrinfo(getenv("ECHO_HOST"), "7471", &hints, &address), "ECHO_HOST");
	must(rdma_create_ep(&id, address, NULL, &qp), "rdma_create_ep");
	rdma_freeaddrinfo(address);
	return id;
}

static void *serve(void *listener)
{
	struct rdma_cm_id *id;
	struct ibv_mr *mr;
	struct ibv_wc wc;

	must(rdma_get_request(listener, &id), "rdma_get_request");
	mr = rdma_reg_msgs(id, received, BYTES);
	must(!mr || rdma_post_recv(id, NULL, received, BYTES, mr), "posting a receive");
	must(rdma_accept(id, NULL), "rdma_accept");
	must(rdma_get_recv_comp(id, &wc) != 1 || wc.status, "receiving");
	return NULL;
}

static void send_message(struct rdma_cm_id *id, size_t length)
{
	struct ibv_mr *mr = rdma_reg_msgs(id, sent, length);
	struct ibv_wc wc;

	must(!mr || rdma_post_send(id, NULL, sent, length, mr, 0), "posting a send");
	must(rdma_get_send_comp(id, &wc) != 1 || wc.status, "sending");
}

int main(void)
{
	struct rdma_cm_id *listener = endpoint(RAI_PASSIVE), *client = endpoint(0);
	pthread_t server;

	for (int i = 0; i < BYTES; i++)
		sent[i] = 1 + i % 251;
	must(rdma_listen(listener, 1), "rdma_listen");
	must(pthread_create(&server, NULL, serve, listener), "pthread_create");
	must(rdma_connect(client, NULL), "rdma_connect");
	send_message(client, BYTES);
	pthread_join(server, NULL);
	if (memcmp(sent, received, BYTES))
		errx(1, "the message changed");
	printf("%d bytes through %s\n", BYTES, ibv_get_device_name(client->verbs->device));
	return 0;
}
