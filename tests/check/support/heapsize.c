/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "heapsize.h"

#include <malloc.h>

/* A sanitizer has its own allocator, of which mallinfo2() knows nothing. */
size_t __sanitizer_get_current_allocated_bytes (void) __attribute__ ((weak));

gssize
heap_size (void)
{
  struct mallinfo2 heap = mallinfo2 ();

  return __sanitizer_get_current_allocated_bytes ?
      __sanitizer_get_current_allocated_bytes () :
      heap.uordblks + heap.hblkhd;
}
