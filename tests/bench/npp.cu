/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* NPP's side of the benchmark. It takes the arguments of `measure op`,
 * and works and reports in the same way: see measure.h. */

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <npp.h>
#include <string>
#include <vector>

static const int PASSES = 5, WARM_PASSES = 2, BATCHES = 4;

static void
check (int status)
{
  if (status != 0) {
    fprintf (stderr, "CUDA or NPP failed with %d\n", status);
    exit (1);
  }
}

static NppStreamContext
default_stream ()
{
  NppStreamContext context = {};
  cudaDeviceProp device;

  check (cudaGetDeviceProperties (&device, 0));
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}

/* NPP has no NV12 to RGBA. So `convert` goes by way of @rgb, and `convert-rgb`
 * stops there. */
static int
run (const std::string &name, Npp8u *a, Npp8u *b, Npp8u *rgb, Npp8u *result,
    NppiSize size, NppStreamContext context)
{
  static const int order[] = { 0, 1, 2, 3 };
  const int step = size.width;
  const Npp8u *planes[] = { a, a + (size_t) step * size.height };

  if (name == "threshold")
    return nppiCompareC_8u_C1R_Ctx (
        a, step, 128, result, step, size, NPP_CMP_GREATER, context);
  if (name == "absdiff")
    return nppiAbsDiff_8u_C1R_Ctx (
        a, step, b, step, result, step, size, context);
  if (name == "blur")
    return nppiFilterGaussBorder_8u_C1R_Ctx (a, step, size, NppiPoint{ 0, 0 },
        result, step, size, NPP_MASK_SIZE_5_X_5, NPP_BORDER_REPLICATE, context);

  int status = nppiNV12ToRGB_8u_P2C3R_Ctx (
      planes, step, name == "convert" ? rgb : result, 3 * step, size, context);
  return status != 0 || name != "convert" ?
      status :
      nppiSwapChannels_8u_C3C4R_Ctx (
          rgb, 3 * step, result, 4 * step, size, order, 255, context);
}

int
main (int argc, char **argv)
{
  const std::string name = argv[2];
  const NppiSize size = { atoi (argv[4]), atoi (argv[5]) };
  const size_t pixels = (size_t) size.width * size.height;
  const bool is_nv12 = std::string (argv[3]) == "NV12";
  NppStreamContext context = default_stream ();
  std::vector<char> host (is_nv12 ? pixels * 3 / 2 : pixels),
      result (pixels *
          (!is_nv12                 ? 1 :
                  name == "convert" ? 4 :
                                      3));
  std::vector<Npp8u *> in, out;
  Npp8u *rgb;

  check (cudaMalloc (&rgb, 3 * pixels));
  for (std::ifstream file (argv[6], std::ios::binary);
       file.read (host.data (), host.size ());) {
    check (cudaMalloc (&in.emplace_back (), host.size ()));
    check (cudaMalloc (&out.emplace_back (), result.size ()));
    check (
        cudaMemcpy (in.back (), host.data (), host.size (), cudaMemcpyDefault));
  }

  int frames = in.size (), batch = frames / BATCHES;
  for (int frame = 0; frame < PASSES * frames;) {
    auto start = std::chrono::steady_clock::now ();

    for (int i = 0; i < batch; i++, frame++)
      check (run (name, in[frame % frames], in[(frame + frames / 2) % frames],
          rgb, out[frame % frames], size, context));
    check (cudaDeviceSynchronize ());

    std::chrono::duration<double, std::micro> took =
        std::chrono::steady_clock::now () - start;
    if (frame > WARM_PASSES * frames)
      printf ("sample %f\n", took.count () / batch);
  }

  check (cudaMemcpy (
      result.data (), out.back (), result.size (), cudaMemcpyDefault));
  std::ofstream (argv[7], std::ios::binary)
      .write (result.data (), result.size ());
}
