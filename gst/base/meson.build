base_deps = [analytics_dep, ops_dep, gst_base_dep, gst_analytics_dep]

base_lib = static_library('gstclbase',
  'gstclcanvas.c',
  'gstclcaps.c',
  'gstclcudacaps.c',
  'gstclfont.c',
  'gstclhostview.c',
  'gstclmessages.c',
  'gstcloverlay.c',
  'gstclpools.c',
  'gstclreferencepad.c',
  'gstclregionmeta.c',
  'gstclsettings.c',
  'gstclshapesetting.c',
  'gstclsharing.c',
  'gstclsidepad.c',
  'gstcltensorcaps.c',
  'gstcltensormeta.c',
  'gstcltensorsettings.c',
  'gstcltransform.c',
  include_directories: root_inc,
  dependencies: base_deps,
  gnu_symbol_visibility: 'hidden',
)

base_dep = declare_dependency(link_with: base_lib, include_directories: root_inc,
  dependencies: base_deps)
