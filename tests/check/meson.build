check_deps = [cl_dep, gst_check_dep, gst_video_dep, math_dep]
rig_lib = static_library('rig', 'frames.c', 'rig.c',
  link_with: reference_lib,
  dependencies: check_deps,
)

foreach name : [
  'gmm',
]
  program = executable(name, name + '.c', link_with: rig_lib, dependencies: check_deps)
  foreach path : ['unified', 'discrete']
    test(name + '-' + path, program,
      env: test_env + {'GST_CL_MEMORY': path},
      suite: path,
      depends: plugin,
      timeout: 900,
    )
  endforeach
endforeach
