analytics_deps = [gst_video_dep, math_dep]

analytics_lib = static_library('gstclanalytics',
  'gstclcounter.c',
  'gstclevents.c',
  'gstclfeatures.c',
  'gstcllabel.c',
  'gstclmatching.c',
  'gstclmovement.c',
  'gstclroster.c',
  'gstclscore.c',
  'gstclshapes.c',
  'gstclstillness.c',
  'gstcltamper.c',
  'gstcltimeline.c',
  'gstcltrack.c',
  'gstcltracker.c',
  include_directories: root_inc,
  dependencies: analytics_deps,
)

analytics_dep = declare_dependency(link_with: analytics_lib, include_directories: root_inc,
  dependencies: analytics_deps)
