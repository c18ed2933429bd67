reference_lib = static_library('reference',
  'gmm.c',
  'picture.c',
  dependencies: [gst_video_dep, math_dep],
)
