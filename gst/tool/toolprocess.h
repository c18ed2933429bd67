/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

/* Call it before any thread starts. */
void tool_process_limit_heaps (void);

/* Prepares the process and its surroundings for a long run. */
void tool_process_prepare (void);
