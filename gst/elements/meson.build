plugin_args = [
  '-DPACKAGE="@0@"'.format(meson.project_name()),
  '-DVERSION="@0@"'.format(meson.project_version()),
]
if gst_analytics_dep.found()
  plugin_args += '-DHAVE_ANALYTICS'
endif

plugin = shared_module('gstclvision',
  'gstclabsdiff.c',
  'gstclblobs.c',
  'gstclboxes.c',
  'gstclevents.c',
  'gstclgmm.c',
  'gstclhoggradient.c',
  'gstclmorph.c',
  'gstclmotion.c',
  'gstclpools.c',
  'gstclreferencepad.c',
  'gstclregionmeta.c',
  'gstclsettings.c',
  'gstclsharing.c',
  'gstclsidepad.c',
  'gstclthreshold.c',
  'gstcltransform.c',
  'gstclyuvnorm.c',
  'gstclzoneparser.c',
  'plugin.c',
  c_args: plugin_args,
  dependencies: [ops_dep, gst_base_dep, gst_analytics_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
plugin_dir = meson.current_build_dir()
