/* SPDX-License-Identifier: GPL-2.0 */
/* A question is one call that may fail. Its answer is a line, "question: ok" or the errno. */
#ifndef ANSWERS_H
#define ANSWERS_H

#include "work.h"

void answer(const char *question, int error);
void answer_value(const char *question, uint64_t value);

/* For calls that return an object or NULL, and for those that return 0, -1 or an errno. */
#define ask_made(question, call) ({					\
	errno = 0;							\
	void *object_ = (call);						\
	answer(question, object_ ? 0 : errno ?: -1);			\
	object_;							\
})
#define ask(question, call) ({						\
	errno = 0;							\
	int result_ = (call);						\
	answer(question, result_ < 0 ? errno ?: -result_ : result_);	\
})

struct ibv_qp_init_attr_ex usual_qp(struct device *dev, enum ibv_qp_type type);

/* Asks for a QP that differs from the usual one by these statements on `init`. */
#define ask_qp(question, dev, type, ...) ({				\
	struct ibv_qp_init_attr_ex init = usual_qp(dev, type);		\
	__VA_ARGS__;							\
	ask_made("create_qp " question, ibv_create_qp_ex((dev)->context, &init)); \
})

/* failures.c: what programs get wrong, or try in order to find a limit */
void ask_device(struct device *dev);
void ask_memory(struct device *dev);
void ask_queues(struct device *dev);
void ask_qp_sizes(struct device *dev);
void ask_qp_states(struct device *dev);
void ask_addresses(struct device *dev);

/* features.c: how libraries find out what a device can do */
void ask_features(struct device *dev);
void ask_vendor_features(struct device *dev);

#endif
