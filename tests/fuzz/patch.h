/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Random bytes are refused at a parser's first check. So most targets read an
 * input as two bytes that pick something valid, and then patches that spoil it.
 */
#ifndef CX_FUZZ_PATCH_H
#define CX_FUZZ_PATCH_H

#define PATCH_SIZE	4
#define CHOICE_SIZE	2
/* A patch's last byte is below this for one byte, and from here for a run. */
#define FIRST_RUN	0xe0

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

struct patches {
	const u8 *first;
	const u8 *end;
};

static inline unsigned int input_choice(const u8 *data, unsigned int count)
{
	return (data[0] | data[1] << 8) % count;
}

static inline struct patches input_patches(const u8 *data, size_t size)
{
	return (struct patches){ data + CHOICE_SIZE,
				 data + size - (size - CHOICE_SIZE) % PATCH_SIZE };
}

/* @bytes are those from @start, of the @total that the patches are spread over. */
static inline void apply_patches(struct patches patches, u8 *bytes, size_t size, size_t start,
				 size_t total)
{
	for (const u8 *patch = patches.first; patch < patches.end; patch += PATCH_SIZE) {
		size_t at = (patch[0] | patch[1] << 8) % total - start;
		size_t run = patch[3] < FIRST_RUN ? 1 : 2 + patch[3] % 7;

		while (run-- && at < size)
			bytes[at++] = patch[2];
	}
}

#endif
