/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* NPP's side of the benchmark. It takes the arguments of `measure op` for
 * GRAY8, and works and reports in the same way: see measure.h. */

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

int
main (int argc, char **argv)
{
  bool threshold = std::string (argv[2]) == "threshold";
  NppiSize size = { atoi (argv[4]), atoi (argv[5]) };
  NppStreamContext context = default_stream ();
  std::vector<char> host ((size_t) size.width * size.height);
  std::vector<Npp8u *> in, out;

  for (std::ifstream file (argv[6], std::ios::binary);
       file.read (host.data (), host.size ());) {
    check (cudaMalloc (&in.emplace_back (), host.size ()));
    check (cudaMalloc (&out.emplace_back (), host.size ()));
    check (
        cudaMemcpy (in.back (), host.data (), host.size (), cudaMemcpyDefault));
  }

  int frames = in.size (), batch = frames / BATCHES, step = size.width;
  for (int frame = 0; frame < PASSES * frames;) {
    auto start = std::chrono::steady_clock::now ();

    for (int i = 0; i < batch; i++, frame++) {
      Npp8u *a = in[frame % frames], *b = in[(frame + frames / 2) % frames],
            *result = out[frame % frames];

      check (threshold ? nppiCompareC_8u_C1R_Ctx (a, step, 128, result, step,
                             size, NPP_CMP_GREATER, context) :
                         nppiAbsDiff_8u_C1R_Ctx (
                             a, step, b, step, result, step, size, context));
    }
    check (cudaDeviceSynchronize ());

    std::chrono::duration<double, std::micro> took =
        std::chrono::steady_clock::now () - start;
    if (frame > WARM_PASSES * frames)
      printf ("sample %f\n", took.count () / batch);
  }

  check (
      cudaMemcpy (host.data (), out.back (), host.size (), cudaMemcpyDefault));
  std::ofstream (argv[7], std::ios::binary).write (host.data (), host.size ());
}
