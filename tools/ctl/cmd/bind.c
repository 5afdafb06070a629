// SPDX-License-Identifier: GPL-2.0
/* cxctl bind, unbind and restore. */
#include <stdio.h>

#include "cxctl.h"
#include "host/bindings.h"
#include "host/move.h"
#include "host/system.h"
#include "host/users.h"

#define COLUMNS	"pci previous_driver driver rdma_device saved"

/* Its RDMA device may be in another namespace. One of ours that has none is bound again. */
static bool is_bound(const struct function *function)
{
	return function_is_ours(function) && count_subfolders("%s/infiniband", function->path);
}

/*
 * Moves @function to our driver, or else leaves it with @owner, who has it now.
 * @at_boot, a card that has no driver is only waiting for one.
 */
static bool move_or_return(const struct function *function, const struct owner *owner,
			   const struct request *request, bool at_boot, GError **error)
{
	g_autoptr(GError) refusal = NULL;
	g_autoptr(GError) loss = NULL;
	g_autofree char *driver = NULL;
	bool waiting = at_boot && !*owner->driver && !*owner->override;

	if (take(function, request->wait < 0 ? FIRMWARE_SECONDS : request->wait, &refusal)) {
		keep_name(function, owner);
		return true;
	}

	if (!(waiting ? give_away(function, &loss) : give_back(function, owner, &loss)))
		return fail(error, "%s; and it could not be given back: %s", refusal->message,
			    loss->message);
	keep_name(function, owner);
	driver = function_driver(function);
	return fail(error, "%s; it %s%s", refusal->message,
		    driver ? "is back with " : "has no driver, as before", driver ?: "");
}

static bool bind_or_leave(const struct function *function, const struct owner *owner,
			  const struct request *request, bool at_boot, GError **error)
{
	if (function_is_ours(function) && !driver_load(error))
		return false;
	if (is_bound(function))
		return true;

	return require_unused(function, request->force, error) && driver_load(error) &&
	       move_or_return(function, owner, request, at_boot, error);
}

/* @function is NULL for a saved card that is no longer there. */
static enum status print_move(const struct request *request, const char *address,
			      const struct function *function, const char *previous, bool saved)
{
	g_autoptr(json_object) rows = json_object_new_array();
	g_autofree char *rdma = function ? function_rdma_device(function) : NULL;
	g_autofree char *driver = function ? function_driver(function) : NULL;
	struct json_object *row = add_row(rows);

	put_text(row, "pci", address);
	put_text(row, "previous_driver", *previous ? previous : NULL);
	put_text(row, "driver", driver);
	put_text(row, "rdma_device", rdma);
	put_flag(row, "saved", saved);
	if (request->json)
		print_json(row);
	else
		print_table(rows, COLUMNS);
	return STATUS_GOOD;
}

enum status run_bind(const struct request *request, GError **error)
{
	struct bindings bindings __cleanup(bindings_clear) = {};
	struct function function;
	struct owner owner;

	if (!function_find(request->operands[0], &function, error) || !begin_moves(error) ||
	    !bindings_read(&bindings, request->bindings, error))
		return STATUS_ERROR;

	owner_read(&function, &owner);
	if (!bind_or_leave(&function, &owner, request, false, error))
		return STATUS_ERROR;
	if (request->persist && !bindings_add(&bindings, &function, error)) {
		g_prefix_error(error, "%s has moved, but only until the next boot: ",
			       function.address);
		return STATUS_ERROR;
	}
	return print_move(request, function.address, &function, owner.driver,
			  request->persist || bindings_have(&bindings, function.address));
}

static bool unbind(const struct function *function, const struct owner *owner,
		   const struct bindings *bindings, bool force, GError **error)
{
	/* What is left of a binding whose driver was unloaded is undone too. */
	bool ours = function_is_ours(function) ||
		    (!*owner->driver && !strcmp(owner->override, OUR_DRIVER));

	if (ours && !require_unused(function, force, error))
		return false;
	return bindings_remove(bindings, function->address, error) &&
	       (!ours || give_away(function, error));
}

enum status run_unbind(const struct request *request, GError **error)
{
	g_autoptr(GError) absence = NULL;
	struct bindings bindings __cleanup(bindings_clear) = {};
	g_autofree char *address = plain_address(request->operands[0]);
	struct function function;
	struct owner owner;

	if (!begin_moves(error) || !bindings_read(&bindings, request->bindings, error))
		return STATUS_ERROR;

	if (!function_find(request->operands[0], &function, &absence)) {
		if (!address || !bindings_have(&bindings, address))
			g_propagate_error(error, g_steal_pointer(&absence));
		else if (bindings_remove(&bindings, address, error))
			return print_move(request, address, NULL, "", false);
		return STATUS_ERROR;
	}

	owner_read(&function, &owner);
	if (!unbind(&function, &owner, &bindings, request->force, error))
		return STATUS_ERROR;
	keep_name(&function, &owner);
	return print_move(request, function.address, &function, owner.driver, false);
}

/* Returns the outcome as a word, and sets @error if that needs a reason. */
static const char *restore(const struct binding *binding, const struct request *request,
			   GError **error)
{
	struct function function;
	struct owner owner;

	if (!function_find(binding->address, &function, NULL))
		return "absent";
	if (binding->device && binding->device != function.device) {
		fail(error, "another card is there now: a %s", function.chip->name);
		return "replaced";
	}
	if (request->dry_run)
		return function_is_ours(&function) ? "bound" : "pending";

	owner_read(&function, &owner);
	return bind_or_leave(&function, &owner, request, true, error) ? "bound" : "failed";
}

enum status run_restore(const struct request *request, GError **error)
{
	g_autoptr(json_object) result = json_object_new_object();
	struct bindings bindings __cleanup(bindings_clear) = {};
	struct json_object *rows = put_rows(result, "bindings");
	enum status status = STATUS_GOOD;

	if ((!request->dry_run && !begin_moves(error)) ||
	    !bindings_read(&bindings, request->bindings, error))
		return STATUS_ERROR;

	for (unsigned int i = 0; i < bindings.saved->len; i++) {
		g_autoptr(GError) reason = NULL;
		const struct binding *binding = &g_array_index(bindings.saved, struct binding, i);
		g_autofree char *id = pci_id(binding->device);
		struct json_object *row = add_row(rows);

		put_text(row, "pci", binding->address);
		put_text(row, "pci_id", binding->device ? id : NULL);
		put_text(row, "outcome", restore(binding, request, &reason));
		put_text(row, "reason", reason ? reason->message : NULL);
		status = reason ? STATUS_FOUND : status;
	}

	if (request->json)
		print_json(result);
	else if (bindings.saved->len)
		print_table(rows, "pci pci_id outcome reason");
	else
		puts("No binding is saved.");
	return status;
}
