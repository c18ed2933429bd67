analytics_deps = [gst_video_dep, math_dep]

analytics_lib = static_library('gstclanalytics',
  'gstclcounter.c',
  'gstclevents.c',
  'gstcljudge.c',
  'gstclmatching.c',
  'gstclshapes.c',
  'gstclsilhouette.c',
  'gstcltamper.c',
  'gstcltimeline.c',
  'gstcltrack.c',
  'gstcltracker.c',
  include_directories: root_inc,
  dependencies: analytics_deps,
  gnu_symbol_visibility: 'hidden',
)

analytics_dep = declare_dependency(link_with: analytics_lib, include_directories: root_inc,
  dependencies: analytics_deps)
