plugin_args = [
  '-DPACKAGE="@0@"'.format(meson.project_name()),
  '-DVERSION="@0@"'.format(meson.project_version()),
]
if gst_analytics_dep.found()
  plugin_args += '-DHAVE_ANALYTICS'
endif

plugin = shared_module('gstclvision',
  'gstclgmm.c',
  'gstclpools.c',
  'gstclsettings.c',
  'gstclsharing.c',
  'gstcltransform.c',
  'plugin.c',
  c_args: plugin_args,
  dependencies: [ops_dep, gst_base_dep, gst_analytics_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
plugin_dir = meson.current_build_dir()
