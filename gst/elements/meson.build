plugin_args = [
  '-DPACKAGE="@0@"'.format(meson.project_name()),
  '-DVERSION="@0@"'.format(meson.project_version()),
]

plugin = shared_library('gstclvision',
  'gstclabsdiff.c',
  'gstclblobs.c',
  'gstclcount.c',
  'gstclgmm.c',
  'gstclhoggradient.c',
  'gstclmorph.c',
  'gstclmotion.c',
  'gstclthreshold.c',
  'gstclyuvnorm.c',
  'plugin.c',
  c_args: plugin_args,
  dependencies: base_dep,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
plugin_dir = meson.current_build_dir()
