/* SPDX-License-Identifier: GPL-2.0 */
/* Sysfs, users' files, other programs and the kernel's log. Callers free what is returned. */
#ifndef CXCTL_SYSTEM_H
#define CXCTL_SYSTEM_H

#include "host/output.h"

#define __cleanup(function)	__attribute__((__cleanup__(function)))

/* In a function whose last named argument is a format. */
#define FORMATTED(format) ({					\
	va_list __arguments;					\
	char *__text;						\
								\
	va_start(__arguments, format);				\
	__text = g_strdup_vprintf(format, __arguments);		\
	va_end(__arguments);					\
	__text;							\
})

#define for_each_item(type, item, array) \
	for (type *item = (void *)(array)->data; \
	     item && item < (type *)(array)->data + (array)->len; item++)

/* These take a path as a format, and return NULL or false if it cannot be read. */
__printf(1, 2) bool path_exists(const char *format, ...);
/* Without the white space around it. */
__printf(1, 2) char *read_attribute(const char *format, ...);
/* The number with which it starts, or 0. */
__printf(1, 2) u64 read_number(const char *format, ...);
/* The last component of a symbolic link's target. */
__printf(1, 2) char *read_link_name(const char *format, ...);
/* The sorted names in a folder; none if there is no folder. */
__printf(1, 2) char **list_folder(const char *format, ...);
/* Sysfs counts even those that it hides, which are in other network namespaces. */
__printf(1, 2) unsigned int count_subfolders(const char *format, ...);

bool write_attribute(const char *folder, const char *name, const char *text, GError **error);

/* The lines of a text file of at most @limit bytes, in UTF-8. "-" is standard input. */
char **read_lines(const char *path, size_t limit, GError **error);

/* The groups of a match in any case, numbered from 1, or NULL. @pattern is a constant. */
char **match_groups(const char *pattern, const char *text);

/* The same, of a file's text. */
__printf(2, 3) char **match_attribute(const char *pattern, const char *format, ...);

/* Replaces each match of such a @pattern in @text, which is UTF-8. */
char *replace_all(const char *pattern, const char *text, const char *replacement);

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Fails, quoting the program's complaint, unless it exits with 0. @output may be NULL. */
bool run_program(const char *const *argv, char **output, GError **error);
struct json_object *run_for_json(const char *const *argv, GError **error);

/* From here on, Ctrl-C or a lost terminal cannot leave a card between drivers. */
void hold_signals(void);
bool interrupted(void);

/* Opens the kernel's log at its start, or at its end; negative if that is not allowed. */
int kernel_log_open(bool whole);
/* Its lines since then, without their prefixes. Closes @log. */
char **kernel_log_finish(int log);

#endif
