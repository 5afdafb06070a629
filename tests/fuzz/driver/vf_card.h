/* SPDX-License-Identifier: GPL-2.0 */
/* The card behind the physical function that vf_commands.c asks. */
#ifndef CX_FUZZ_VF_CARD_H
#define CX_FUZZ_VF_CARD_H

#include "core/mlx4/pf.h"

#define NUMBERS		128	/* of each type of object */
#define FIRST_NUMBER	4

/* Whose command it is. Each call of the card must keep to what this one has. */
extern struct cx_mlx4_vf *caller;
/* The card refuses, or has no room for, whatever it is asked. */
extern bool card_refuses;

unsigned int card_holdings(const struct cx_mlx4_vf *vf);

#endif
