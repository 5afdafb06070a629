// SPDX-License-Identifier: GPL-2.0
#include <string.h>

/*
 * libFuzzer notes the texts of every comparison, which takes most of the time
 * of looking a key up in a profile. ASan still checks each byte read here.
 */
int strcmp(const char *left, const char *right)
{
	while (*left && *left == *right)
		left++, right++;
	return (unsigned char)*left - (unsigned char)*right;
}
