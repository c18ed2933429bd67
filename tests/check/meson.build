check_deps = [cl_dep, gst_analytics_dep, gst_check_dep, gst_video_dep, math_dep,
  dependency('gstreamer-controller-1.0')]

rig_lib = static_library('rig',
  'frames.c', 'guardpool.c', 'pipeline.c', 'rig.c', 'suite.c',
  link_with: reference_lib,
  dependencies: check_deps,
)

# Linked ahead of the OpenCL loader, it is preloaded however a test is started.
shim_lib = shared_library('shim', 'shim.c',
  include_directories: root_inc,
  dependencies: [gst_dep, opencl_dep, cc.find_library('dl', required: false)],
)

names = [
  'absdiff',
  'blobs',
  'context',
  'decoder',
  'faults',
  'gmm',
  'gradient',
  'memory',
  'morph',
  'motion',
  'pairing',
  'robust',
  'soak',
  'tensor',
  'threshold',
  'transform',
]

fake_cuda = shared_module('fakecuda', 'fakecuda.c',
  link_args: '-Wl,-soname,libcuda.so.1',
  include_directories: root_inc,
  dependencies: [gst_dep, opencl_dep.partial_dependency(compile_args: true)],
)
executable('cuda', 'cuda.c', '../../gst/cl/gstclturns.c', link_with: [shim_lib, rig_lib], dependencies: check_deps)

programs = {}
foreach name : names + 'kernels'
  programs += {name: executable(name, name + '.c',
    link_with: [shim_lib, rig_lib],
    dependencies: check_deps,
  )}
endforeach

# One path after the other, so that the second finds its kernels compiled.
foreach path : ['unified', 'discrete']
  env = environment(check_env + {'GST_CL_MEMORY': path})
  # A linked plugin's $ORIGIN no longer leads to its libraries.
  env.append('LD_LIBRARY_PATH', gst_dep.get_variable('libdir'))

  foreach name : names
    test(name + '-' + path, programs[name],
      env: env,
      suite: path,
      depends: plugin,
      timeout: 900,
    )
  endforeach
endforeach

test('kernels', find_program('oclgrind.sh'),
  args: programs['kernels'],
  env: check_env + {'GST_CL_MEMORY': 'discrete'},
  suite: 'oclgrind',
  depends: plugin,
  timeout: 1800,
)
