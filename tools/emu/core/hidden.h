/* SPDX-License-Identifier: GPL-2.0 */
/* Notes on what a user asked of a card, and its family's mask hides. */
#ifndef CXEMU_HIDDEN_H
#define CXEMU_HIDDEN_H

#include "core/card.h"

/* For a family's list_hidden(): the setting @source gave the value of @key, which is hidden. */
void hidden_add(struct hidden *hidden, const char *key, const char *source);

/* Prints a line for --set, and one for each profile that is not in @library; none twice. */
void hidden_print_notes(const GPtrArray *cards, const char *library);

#endif
