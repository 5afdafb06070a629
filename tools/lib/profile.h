/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Card profiles: the key files that describe a card.
 *
 * A value is named "section.key". Every key is declared, and every value is
 * checked against its declaration before a card is built, so reading one
 * cannot fail. Reading a key that nobody declared is a bug, and aborts.
 */
#ifndef CXLIB_PROFILE_H
#define CXLIB_PROFILE_H

#include "bits.h"

struct profile;
struct setting;

struct profile_choice {
	const char *name;
	u64 value;
};

/**
 * struct profile_key - a key's declaration; a row with no name ends a table
 * @name: its name within the section, in lower case; it may hold dots
 * @min: the least value of a number
 * @max: the greatest value of a number, or the greatest length of a text
 * @text: it is a text, not a number
 * @choices: it is one of these names, which end with an empty row
 * @preset: its value where the profile gives none; else 0 or ""
 * @required: the profile must give it
 */
struct profile_key {
	const char *name;
	u64 min;
	u64 max;
	bool text;
	const struct profile_choice *choices;
	const char *preset;
	bool required;
};

/* "yes" is 1 and "no" is 0. */
extern const struct profile_choice profile_yes_no[];

/*
 * Reads @path and the profiles that it is based on, which are looked for
 * beside it and then in @library (which may be NULL).
 */
struct profile *profile_load(const char *path, const char *library, GError **error);
/* @assignment is "section.key=value". */
bool profile_override(struct profile *profile, const char *assignment, GError **error);
/* Takes back the last that succeeded. */
void profile_drop_override(struct profile *profile);
void profile_free(struct profile *profile);

/* @section is "pci", "firmware", "caps", "pages" or "port". Names are copied. */
void profile_declare(struct profile *profile, const char *section, const struct profile_key *keys);
void profile_declare_number(struct profile *profile, const char *section, const char *name,
			    u64 max);
/* Checks the values of the keys declared so far. */
bool profile_check_values(const struct profile *profile, GError **error);
/* Checks also that no key is left undeclared. */
bool profile_check(const struct profile *profile, GError **error);
/* Stops at the first setting, of any layer, that @check refuses. */
bool profile_check_settings(const struct profile *profile,
			    bool (*check)(const struct profile *profile,
					  const struct setting *setting, GError **error),
			    GError **error);

/* Layers are ranked from the strongest: 0 is the overrides, 1 the file, then its bases. */
#define PROFILE_UNSET	G_MAXUINT
/* A layer's settings, or NULL past the last. */
const GPtrArray *profile_layer(const struct profile *profile, unsigned int rank);
/* "--set", or the path of a layer's file. */
const char *profile_layer_name(const struct profile *profile, unsigned int rank);
/* The rank of the strongest layer that sets @name, or PROFILE_UNSET. */
unsigned int profile_rank(const struct profile *profile, const char *name);
/* That layer's setting, or NULL. The key need not be declared. */
const struct setting *profile_setting(const struct profile *profile, const char *name);
/* "portN.KEY" or "port.KEY", whichever decides for @port. The caller frees it. */
char *profile_port_key(const struct profile *profile, unsigned int port, const char *key);

bool profile_has(const struct profile *profile, const char *name);
/* For numbers and choices. */
u64 profile_number(const struct profile *profile, const char *name);
const char *profile_text(const struct profile *profile, const char *name);
/* The value in [port N], else the one in [port], else the preset. */
u64 profile_port_number(const struct profile *profile, unsigned int port, const char *key);

/* Decimal or hexadecimal, with an optional K, M or G. A leading zero does not mean octal. */
bool profile_parse_number(const char *text, u64 *number);

/* Sets @error to "WHERE: NAME = VALUE: reason", for a value that cannot work. Returns false. */
__printf(4, 5)
bool profile_reject(const struct profile *profile, const char *name, GError **error,
		    const char *format, ...);

#endif
