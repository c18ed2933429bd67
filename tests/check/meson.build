check_deps = [cl_dep, gst_analytics_dep, gst_check_dep, gst_video_dep, math_dep,
  dependency('gstreamer-controller-1.0')]

rig_lib = static_library('rig', 'frames.c', 'pipeline.c', 'rig.c',
  link_with: reference_lib,
  dependencies: check_deps,
)

# Linked ahead of the OpenCL loader, it is preloaded however a test is started.
shim_lib = shared_library('shim', 'shim.c',
  include_directories: root_inc,
  dependencies: [gst_dep, opencl_dep, cc.find_library('dl', required: false)],
)

foreach name : [
  'absdiff',
  'blobs',
  'context',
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
  program = executable(name, name + '.c',
    link_with: [shim_lib, rig_lib],
    dependencies: check_deps,
  )
  foreach path : ['unified', 'discrete']
    test(name + '-' + path, program,
      env: check_env + {'GST_CL_MEMORY': path},
      suite: path,
      depends: plugin,
      timeout: 900,
    )
  endforeach
endforeach
