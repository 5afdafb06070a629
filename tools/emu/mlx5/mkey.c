// SPDX-License-Identifier: GPL-2.0
/*
 * Memory keys, which translate by bus address (PA), through a list of pages
 * (MTT), or through a list of ranges of other keys, of any sizes (KLM) or of one (KSM).
 * A key of device memory (MEMIC) is based at zero: its start is its place in BAR0.
 */
#include "mkey.h"
#include "uctx.h"
#include "wqe.h"

#define LARGEST_PAGE_SHIFT 31

static const enum mkey_kind special_key_kinds[SPECIAL_KEYS] = {
	[KEY_RESERVED] = MKEY_PHYSICAL,
	[KEY_NULL] = MKEY_HOLE,
	[KEY_DUMP_FILL] = MKEY_NULL,
};

static const u32 special_key_values[SPECIAL_KEYS] = {
	[KEY_RESERVED] = 0x500,
	[KEY_NULL] = 0x600,
	[KEY_DUMP_FILL] = 0x700,
};

void mlx5_add_special_keys(struct hca *hca)
{
	for (enum special_key which = 0; which < SPECIAL_KEYS; which++) {
		hca->special_keys[which] = (struct mkey){
			.key = special_key_values[which],
			.kind = special_key_kinds[which],
			.access = ACCESS_LOCAL_READ | ACCESS_LOCAL_WRITE,
			.whole_space = true,
			.any_pd = true,
			.privileged = which == KEY_RESERVED,
		};
		key_add(&hca->engine, &hca->special_keys[which]);
	}
}

void mlx5_remove_special_keys(struct hca *hca)
{
	for (enum special_key which = 0; which < SPECIAL_KEYS; which++)
		key_remove(&hca->engine, &hca->special_keys[which]);
}

static bool query_special_contexts(struct command *command)
{
	const struct hca *hca = command->hca;
	u8 *out = command->out;

	IFC_SET(query_special_contexts_out, out, resd_lkey, special_key_values[KEY_RESERVED]);
	if (CAP(hca, null_mkey))
		IFC_SET(query_special_contexts_out, out, null_mkey, special_key_values[KEY_NULL]);
	if (CAP(hca, dump_fill_mkey))
		IFC_SET(query_special_contexts_out, out, dump_fill_mkey,
			special_key_values[KEY_DUMP_FILL]);
	if (CAP(hca, terminate_scatter_list_mkey))
		IFC_SET(query_special_contexts_out, out, terminate_scatter_list_mkey,
			TERMINATOR_KEY);
	return true;
}

static const char *mkey_variant(const struct object *object)
{
	static const char *const names[][2] = {
		[MLX5_MKC_ACCESS_MODE_PA] = { "pa", "free-pa" },
		[MLX5_MKC_ACCESS_MODE_MTT] = { "mtt", "free-mtt" },
		[MLX5_MKC_ACCESS_MODE_KLMS] = { "klm", "free-klm" },
		[MLX5_MKC_ACCESS_MODE_KSM] = { "ksm", "free-ksm" },
		[MLX5_MKC_ACCESS_MODE_MEMIC] = { "memic", "free-memic" },
	};
	const struct hca_mkey *key = container_of(object, struct hca_mkey, object);

	if (key->signer)
		return key->mkey.free ? "free-signature" : "signature";
	return names[mkc_access_mode(key->context)][key->mkey.free];
}

void mlx5_log_mkc(struct record *record, const u8 *context)
{
	u32 qpn = IFC_GET(mkc, context, qpn);
	u8 rest[IFC_SIZE(mkc)];

	memcpy(rest, context, sizeof(rest));
	if (qpn && qpn != ANY_QP) {
		record_value(record, &(struct field){ "mkc.qpn", .handle = "qp" }, qpn);
		IFC_SET(mkc, rest, qpn, 0);
	}
	record_layout(record, "mkc", mlx5_layout("mkc"), rest, sizeof(rest));
}

/* A list of keys is shown by its first entry. */
static void log_create(const struct command *command, struct record *record)
{
	u32 mode = mkc_access_mode(command->in + IFC_BIT(create_mkey_in, memory_key_mkey_entry) / 8);
	const u8 *klm = command->in + command->type->in_size;

	if ((mode != MLX5_MKC_ACCESS_MODE_KLMS && mode != MLX5_MKC_ACCESS_MODE_KSM) ||
	    command->in_length < command->type->in_size + IFC_SIZE(data_segment)) {
		mlx5_log_input(command, record);
		return;
	}
	mlx5_log_fixed_input(command, record);
	record_value(record, &(struct field){ "klm.byte_count" },
		     IFC_GET(data_segment, klm, byte_count));
	record_value(record, &(struct field){ "klm.mkey", .handle = "mkey" },
		     IFC_GET(data_segment, klm, lkey));
	record_value(record, &(struct field){ "klm.address", .address = true },
		     IFC_GET(data_segment, klm, address));
}

/* Drivers reach a valid key by different roads, so the result gets a record of its own. */
static void log_valid_key(const struct hca_mkey *key)
{
	g_autofree char *name = g_strconcat("mkey/", mkey_variant(&key->object), NULL);
	struct record *record;

	record = record_begin(key->object.hca->card, "command", name, "mkey", key->object.id);
	mlx5_log_mkc(record, key->context);
	record_end(record);
}

void mlx5_mkey_apply_context(struct hca_mkey *key)
{
	struct mkey *mkey = &key->mkey;

	mkey->key = key->object.id << 8 | MKC(key, mkey_7_0);
	mkey->kind = mkc_access_mode(key->context) == MLX5_MKC_ACCESS_MODE_PA ?
		     MKEY_PHYSICAL : MKEY_TRANSLATED;
	mkey->pd = MKC(key, pd);
	mkey->access = MKC(key, lr) * ACCESS_LOCAL_READ | MKC(key, lw) * ACCESS_LOCAL_WRITE |
		       MKC(key, rr) * ACCESS_REMOTE_READ | MKC(key, rw) * ACCESS_REMOTE_WRITE |
		       MKC(key, a) * ACCESS_ATOMIC;
	mkey->start = key->object.uses[ROLE_MEMIC] ? 0 : MKC(key, start_addr);
	mkey->length = MKC(key, len);
	mkey->whole_space = MKC(key, length64);
	mkey->free = MKC(key, free);
	mkey->remote_invalidate = MKC(key, en_rinval);
	mkey->qpn = MKC(key, qpn);
	mkey->tied_to_qp = mkey->qpn != ANY_QP;
	if (MKC(key, bsf_en) && key->signer->signature.block_size) {
		mkey->kind = MKEY_TRANSFORMED;
		mkey->length = mlx5_wire_length(&key->signer->signature, mkey->length);
	}
	if (!mkey->free)
		log_valid_key(key);
}

u8 *mlx5_mkey_translations(struct hca_mkey *key)
{
	if (key->translations || !key->capacity)
		return key->translations;

	key->translations = g_malloc0(key->capacity);
	if (mkc_access_mode(key->context) != MLX5_MKC_ACCESS_MODE_KLMS)
		memset(key->translations, (u8)NEVER_LOADED, key->capacity);
	return key->translations;
}

bool mlx5_translations_cover(const struct hca *hca, const u8 *context, u64 size)
{
	bool pages = mkc_access_mode(context) == MLX5_MKC_ACCESS_MODE_MTT;
	u64 entries = size / (pages ? sizeof(u64) : IFC_SIZE(data_segment));
	unsigned int shift = IFC_GET(mkc, context, log_page_size);
	u64 length = IFC_GET(mkc, context, len), first;

	if (!pages && mkc_access_mode(context) != MLX5_MKC_ACCESS_MODE_KSM)
		return true;
	if (shift < MAX(CAP(hca, log_pg_sz), HCA_PAGE_SHIFT) || (pages && shift > LARGEST_PAGE_SHIFT))
		return false;
	/* Linux gives the keys of an implicit region no length: they end with their lists. */
	if (IFC_GET(mkc, context, length64))
		return CAP(hca, pg) && CAP(hca, fixed_buffer_size) && entries;

	first = IFC_GET(mkc, context, start_addr) & bits_max(shift);
	return !length || (length <= UINT64_MAX - first && (first + length - 1) >> shift < entries);
}

static bool check_options(struct command *command, const u8 *context)
{
	unsigned int mode = mkc_access_mode(context);
	const struct hca *hca = command->hca;

	return (mode == MLX5_MKC_ACCESS_MODE_MEMIC ||
		mlx5_at_most(command, "access_mode", mode, MLX5_MKC_ACCESS_MODE_KSM)) &&
	       mlx5_supported(command, "fixed_buffer_size", mode == MLX5_MKC_ACCESS_MODE_KSM,
			      CAP(hca, fixed_buffer_size)) &&
	       mlx5_supported(command, "pg", IFC_GET(create_mkey_in, command->in, pg_access),
			      CAP(hca, pg)) &&
	       mlx5_supported(command, "relaxed_ordering_write",
			      IFC_GET(mkc, context, relaxed_ordering_write),
			      CAP(hca, relaxed_ordering_write)) &&
	       mlx5_supported(command, "relaxed_ordering_read",
			      IFC_GET(mkc, context, relaxed_ordering_read),
			      CAP(hca, relaxed_ordering_read) ||
			      CAP(hca, relaxed_ordering_read_pci_enabled)) &&
	       (mode != MLX5_MKC_ACCESS_MODE_KLMS ||
		mlx5_at_most(command, "the number of KLMs",
			     IFC_GET(mkc, context, translations_octword_size),
			     CAP_POWER(hca, log_max_klm_list_size)));
}

/* Linux makes the keys of a context's regions as itself, so this one is a process's own. */
static bool check_users_key(struct command *command, const u8 *context)
{
	if (IFC_GET(create_mkey_in, command->in, mkey_umem_valid))
		return mlx5_refuse(command, BAD_PARAMETER, "keys of a umem are not emulated");
	if (!is_user(command->uid) || mkc_is_indirect(context))
		return true;
	command->from_process = false;
	return mlx5_refuse(command, BAD_PARAMETER, "uid %#x gives bus addresses", command->uid);
}

/* Whoever made a key, it is for the owner of its PD. An entry may name one that is yet to come. */
static bool check_listed_keys(struct command *command, const u8 *list, u64 size)
{
	for (const u8 *entry = list; is_user(command->uid) && entry < list + size; entry += OCTOWORD) {
		u32 index = IFC_GET(data_segment, entry, lkey) >> 8;
		const struct object *key = mlx5_object_find(command->hca, &mlx5_mkey_type, index);

		if (key && !mlx5_named(command, &mlx5_pd_type, key->uses[ROLE_PD]->id))
			return false;
	}
	return true;
}

/* Only with pg_access do the command's entries carry their own rights. Unused ones are zero. */
static bool mark_pages_present(struct command *command, struct hca_mkey *key, u64 size)
{
	u64 misalignment = (BIT_ULL(MKC(key, log_page_size)) - 1) & ~MTT_PRESENT;
	bool stated = IFC_GET(create_mkey_in, command->in, pg_access);

	for (u8 *entry = key->translations; entry < key->translations + size; entry += 8) {
		if (get_be64(entry) & misalignment)
			return mlx5_refuse(command, BAD_PARAMETER,
					   "the page at %#lx is not aligned to its size",
					   get_be64(entry));
		if (get_be64(entry) && !stated)
			put_be64(entry, get_be64(entry) | MTT_PRESENT);
	}
	return true;
}

static bool load_translations(struct command *command, struct hca_mkey *key)
{
	u64 given = IFC_GET(create_mkey_in, command->in, translations_octword_actual_size);
	bool pages = mkc_access_mode(key->context) == MLX5_MKC_ACCESS_MODE_MTT;
	u64 allocated = MKC(key, translations_octword_size), size = given * OCTOWORD;

	if (!mlx5_at_most(command, "translations_octword_actual_size", given, allocated) ||
	    !mlx5_input_holds(command, IFC_SIZE(create_mkey_in) + size))
		return false;
	if (!MKC(key, free) && !mlx5_translations_cover(command->hca, key->context, size))
		return mlx5_refuse(command, BAD_PARAMETER,
				   "%lu pages of 2^%lu bytes cannot hold %lu bytes at %#lx",
				   pages ? 2 * given : given, MKC(key, log_page_size),
				   MKC(key, len), MKC(key, start_addr));

	key->capacity = (allocated * OCTOWORD + TRANSLATION_UNIT - 1) & -TRANSLATION_UNIT;
	if (key->capacity > LONGEST_MESSAGE)
		return mlx5_decline(command, LIMIT_EXCEEDED);
	key->object.footprint += key->capacity;
	if (!size)
		return true;

	memcpy(mlx5_mkey_translations(key), command->in + IFC_SIZE(create_mkey_in), size);
	return pages ? mark_pages_present(command, key, size) :
		       check_listed_keys(command, key->translations, size);
}

static bool make_room_for_bsf(struct command *command, struct hca_mkey *key)
{
	const unsigned int octowords = IFC_SIZE(bsf) / OCTOWORD;

	if (!MKC(key, bsf_en) && !MKC(key, bsf_octword_size))
		return true;
	if (!mlx5_supported(command, "sho", true, CAP(command->hca, sho)) ||
	    !mlx5_within(command, "bsf_octword_size", MKC(key, bsf_octword_size), octowords, octowords))
		return false;
	if (!MKC(key, free) || mkc_access_mode(key->context) != MLX5_MKC_ACCESS_MODE_KLMS)
		return mlx5_refuse(command, BAD_PARAMETER, "only a free key of KLMs can take a BSF");

	key->signer = g_new0(struct signer, 1);
	key->object.footprint += IFC_SIZE(bsf);
	return true;
}

static bool create_mkey(struct command *command)
{
	const u8 *context = IFC_AT(create_mkey_in, command->in, memory_key_mkey_entry);
	struct hca_mkey *key = container_of(command->object, struct hca_mkey, object);

	memcpy(key->context, context, sizeof(key->context));
	if (!check_users_key(command, context) || !check_options(command, context) ||
	    !mlx5_use(command, ROLE_PD, MKC(key, pd)) ||
	    !make_room_for_bsf(command, key) || !load_translations(command, key))
		return false;
	if (mkc_access_mode(context) == MLX5_MKC_ACCESS_MODE_MEMIC &&
	    !mlx5_memic_use(command, MKC(key, start_addr), MKC(key, len)))
		return false;

	mlx5_mkey_apply_context(key);
	return key_add(&command->hca->engine, &key->mkey);
}

static bool query_mkey(struct command *command)
{
	const struct hca_mkey *key = container_of(command->object, struct hca_mkey, object);
	u8 *context = IFC_AT(query_mkey_out, command->out, memory_key_mkey_entry);
	u8 *list = IFC_AT(query_mkey_out, command->out, bsf0_klm0_pas_mtt0_1);

	memcpy(context, key->context, sizeof(key->context));
	IFC_SET(mkc, context, free, key->mkey.free);
	/* By these a driver follows a page fault through a window. */
	if (key->translations)
		memcpy(list, key->translations,
		       MIN(key->capacity, command->out + command->out_length - list));
	return true;
}

static u64 mkey_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_mkey);
}

static void release_mkey(struct object *object)
{
	struct hca_mkey *key = container_of(object, struct hca_mkey, object);

	if (object->published)
		key_remove(&object->hca->engine, &key->mkey);
	g_free(key->translations);
	g_free(key->signer);
}

const struct object_type mlx5_mkey_type = {
	"mkey", OBJECT_MKEY, sizeof(struct hca_mkey), .context_size = 256, .first = 0x10,
	.end = BIT(24), .limit = mkey_limit, .release = release_mkey, .variant = mkey_variant,
};

const struct command_type mlx5_mkey_commands[] = {
	{ COMMAND(CREATE_MKEY, create_mkey, create_mkey), .creates = &mlx5_mkey_type,
	  .log = log_create },
	{ COMMAND(DESTROY_MKEY, destroy_mkey, mlx5_destroy_object), .acts_on = &mlx5_mkey_type },
	{ COMMAND(QUERY_MKEY, query_mkey, query_mkey), .acts_on = &mlx5_mkey_type },
	{ COMMAND(QUERY_SPECIAL_CONTEXTS, query_special_contexts, query_special_contexts) },
	{ }
};
