pango_dep = dependency('pangocairo', required: get_option('pango'))
base_deps = [cl_dep, gst_analytics_dep, math_dep]

# It is shared because both plugins derive from its types. It has no public interface.
base_lib = shared_library('gstclbase-' + api_version,
  'gstclarraymeta.c',
  'gstclboxes.c',
  'gstclcanvas.c',
  'gstcldrawing.c',
  'gstcleventsource.c',
  'gstclhostview.c',
  'gstclmessages.c',
  'gstclreferencepad.c',
  'gstclregionmeta.c',
  'gstclsettings.c',
  'gstclshapesetting.c',
  'gstclsidepad.c',
  'gstcltensorcaps.c',
  'gstcltensormeta.c',
  'gstcltensorsettings.c',
  'gstcltransform.c',
  'gstclfont.c',
  pango_dep.found() ? 'gstclfontpango.c' : [],
  c_args: pango_dep.found() ? '-DHAVE_PANGO' : [],
  link_whole: [analytics_lib, ops_lib],
  link_args: '-Wl,-Bsymbolic',
  include_directories: root_inc,
  dependencies: [base_deps, pango_dep],
  version: meson.project_version(),
  install: true,
  install_rpath: '$ORIGIN',
)

base_dep = declare_dependency(link_with: base_lib, include_directories: root_inc,
  dependencies: base_deps)
