/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Walks a table of steps. A step has a start() and a stop(), either of which may
 * be NULL. Both take the object that is being set up, whatever its type.
 */
#ifndef CONNECTX_STEPS_H
#define CONNECTX_STEPS_H

/**
 * cx_steps_run() - start the steps that are left, in order, until one fails
 * @steps: the table
 * @count: its length
 * @done: points to the number that have been started
 * @object: for each start()
 * @check: evaluated before each step, which an error here fails
 *
 * Return: 0, or the error of step *@done, which has cleaned up after itself.
 */
#define cx_steps_run(steps, count, done, object, check) ({		\
	int __err = 0;							\
	while (!__err && *(done) < (count)) {				\
		__err = (check);					\
		if (!__err && (steps)[*(done)].start)			\
			__err = (steps)[*(done)].start(object);		\
		WRITE_ONCE(*(done), *(done) + !__err);			\
	}								\
	__err;								\
})

/**
 * cx_steps_undo() - stop the steps that have been started, the last one first
 * @steps: the table
 * @done: points to their number
 * @object: for each stop()
 */
#define cx_steps_undo(steps, done, object) do {				\
	while (*(done)) {						\
		WRITE_ONCE(*(done), *(done) - 1);			\
		if ((steps)[*(done)].stop)				\
			(steps)[*(done)].stop(object);			\
	}								\
} while (0)

#endif
