/* SPDX-License-Identifier: GPL-2.0 */
/* Found only on a kernel that lacks this header. It has all that here. */
#include <rdma/ib_umem.h>
