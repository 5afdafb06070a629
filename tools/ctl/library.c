// SPDX-License-Identifier: GPL-2.0
/* The one thing that differs between the program as built and as installed. */
#include "cxctl.h"

const char shipped_cards[] = CARDS;
