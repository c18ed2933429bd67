/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The headers named NAME-shared.h are included by the host and by kernels. They
 * use the host's names for OpenCL's types, which have one size on both sides.
 *
 * A struct that is a kernel's argument must have no array of arrays, which
 * Mesa's rusticl refuses, and no padding at its end. Nor may a kernel cast a
 * pointer to a struct to one to its first member's type: Mesa 22 then takes
 * every index for 0. */

#pragma once

#ifdef __OPENCL_VERSION__
typedef uchar cl_uchar;
typedef short cl_short;
typedef ushort cl_ushort;
typedef int cl_int;
typedef uint cl_uint;
typedef long cl_long;
typedef float cl_float;
#else
#include <CL/cl.h>
#endif
