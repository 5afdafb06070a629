// SPDX-License-Identifier: GPL-2.0
#include "script.h"

static struct move *add_move(GArray *moves)
{
	struct move move = { g_array_new(false, false, sizeof(struct step)) };

	g_array_append_val(moves, move);
	return &g_array_index(moves, struct move, moves->len - 1);
}

GArray *script_load(const char *path)
{
	g_autofree char *text = NULL;
	GArray *moves = g_array_new(false, false, sizeof(struct move));
	struct move *move = add_move(moves);
	GError *error = NULL;
	struct step step;
	size_t size;

	if (!g_file_get_contents(path, &text, &size, &error))
		g_error("%s", error->message);

	for (size_t at = 0; at < size; at += sizeof(step.is) + step.is.size) {
		memcpy(&step.is, text + at, sizeof(step.is));
		if (step.is.kind == STEP_MOVE) {
			move = add_move(moves);
			continue;
		}
		step.bytes = g_memdup2(text + at + sizeof(step.is), step.is.size);
		g_array_append_val(move->steps, step);
		move->open_bytes += step.is.open ? step.is.size : 0;
	}
	return moves;
}
