pango_dep = dependency('pangocairo', required: get_option('pango'))
base_deps = [cl_dep, gst_analytics_dep, math_dep]

base_objects = static_library('gstclbaseobjects',
  'gstclarraymeta.c',
  'gstclboxes.c',
  'gstclcanvas.c',
  'gstcldrawing.c',
  'gstcleventsource.c',
  'gstclhostview.c',
  'gstclmessages.c',
  'gstclmovedboxes.c',
  'gstclpairing.c',
  'gstclreferencepad.c',
  'gstclregionmeta.c',
  'gstclsettings.c',
  'gstclshapesetting.c',
  'gstclsidepad.c',
  'gstclsizing.c',
  'gstcltensorcaps.c',
  'gstcltensormeta.c',
  'gstcltensorsettings.c',
  'gstcltransform.c',
  'gstclfont.c',
  pango_dep.found() ? 'gstclfontpango.c' : [],
  c_args: pango_dep.found() ? '-DHAVE_PANGO' : [],
  include_directories: root_inc,
  dependencies: [base_deps, pango_dep],
)

# It is shared because both plugins derive from its types. It has no public interface, so its name
# has the whole version, and it is installed in a folder of its own.
base_name = 'gstclbase-' + meson.project_version()
base_folder = 'gst-clvision'
base_linking = {
  'link_whole': [base_objects, analytics_lib, ops_lib],
  'dependencies': [base_deps, pango_dep],
}

# This one exports everything, and is not installed. The top meson.build links the one that is.
base_lib = shared_library(base_name, kwargs: base_linking, link_args: '-Wl,-Bsymbolic')

# For a plugin, with the way from where that is installed.
base_dep = declare_dependency(link_with: base_lib, include_directories: root_inc,
  link_args: '-Wl,-rpath,$ORIGIN/..' / base_folder, dependencies: base_deps)
