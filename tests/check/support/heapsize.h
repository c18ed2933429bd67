/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* The bytes that are allocated, under a sanitizer too. */
gssize heap_size (void);
