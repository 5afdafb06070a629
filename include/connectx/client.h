/* SPDX-License-Identifier: GPL-2.0 */
/* How the eth and ib modules attach to the core. */
#ifndef CONNECTX_CLIENT_H
#define CONNECTX_CLIENT_H

#include <linux/auxiliary_bus.h>

#include <connectx/device.h>

/**
 * DOC: Clients
 *
 * A client stays bound while its function is reset, suspended or reloaded. What
 * it keeps meanwhile, such as a netdev or a name, lasts from bind to unbind. All
 * that it has on the card lasts for one start of firmware: it is made in
 * ``resume()`` and given up in ``suspend()``. Between those two, the capabilities
 * and ports are constant and commands may be sent. At other times a client uses
 * nothing of the function but its PCI device.
 */

/**
 * struct cx_client - one client's hold on one function
 * @dev: the function
 * @family: the driver_data of the matching ID, connectx_core.<family>_ib or _eth
 * @state: the client's lasting part, zeroed at bind
 */
struct cx_client {
	struct cx_dev *dev;
	const void *family;
	void *state;
};

/**
 * struct cx_client_driver - a client module. Calls for one function never overlap.
 * @aux: set by CX_CLIENT_DRIVER()
 * @state_size: of &cx_client.state
 * @resume: firmware has started. A failure leaves the client suspended.
 * @suspend: firmware is about to stop, or is dead. Unless @returns, @release follows.
 * @release: optional; ends the lasting part of a client that is suspended
 */
struct cx_client_driver {
	struct auxiliary_driver aux;
	size_t state_size;
	int (*resume)(struct cx_client *client);
	void (*suspend)(struct cx_client *client, bool returns);
	void (*release)(struct cx_client *client);
};

#define CX_CLIENT_DRIVER(ids) \
	.aux = { .id_table = (ids), .probe = cx_client_probe, .remove = cx_client_remove }

int cx_client_probe(struct auxiliary_device *adev, const struct auxiliary_device_id *id);
void cx_client_remove(struct auxiliary_device *adev);

#define cx_client_register(driver)	auxiliary_driver_register(&(driver)->aux)
void cx_client_unregister(struct cx_client_driver *driver);

#endif
