ops_lib = static_library('gstclops',
  'gstclimage.c',
  'gstclmixture.c',
  'gstclmog2.c',
  kernel_sources,
  dependencies: [cl_private_dep, gst_video_dep, math_dep],
  gnu_symbol_visibility: 'hidden',
)

ops_dep = declare_dependency(link_with: ops_lib,
  dependencies: [cl_private_dep, gst_video_dep, math_dep])
