# Copyright (C) 2026 The gst-clvision contributors
# SPDX-License-Identifier: LGPL-2.1-or-later

project('gst-clvision', 'c',
  version: '0.4.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 0.62',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

api_version = '1.0'
gst_req = '>= 1.22'
cc = meson.get_compiler('c')

gst_dep = dependency('gstreamer-1.0', version: gst_req)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_req)
gst_app_dep = dependency('gstreamer-app-1.0', version: gst_req)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_req)
gst_analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24',
  required: get_option('analytics'))
gio_dep = dependency('gio-2.0', version: '>= 2.68')
opencl_dep = dependency('OpenCL')
math_dep = cc.find_library('m', required: false)

add_project_arguments(
  cc.get_supported_arguments('-Wno-unused-parameter', '-Wmissing-prototypes', '-Wshadow', '-Wvla'),
  '-DCL_TARGET_OPENCL_VERSION=120',
  language: 'c',
)
if gst_analytics_dep.found()
  add_project_arguments('-DHAVE_ANALYTICS', language: 'c')
endif
root_inc = include_directories('.')

package = configuration_data()
package.set_quoted('GST_CL_PACKAGE_NAME', get_option('package-name'))
package.set_quoted('GST_CL_PACKAGE_ORIGIN', get_option('package-origin'))
configure_file(output: 'gstclpackage.h', configuration: package)

subdir('kernels')
subdir('gst/cl')
subdir('gst/ops')
subdir('gst/analytics')
subdir('gst/base')
subdir('gst/elements')
subdir('gst/media')
subdir('gst/onnx')
subdir('gst/tool')

# Only now is it known what is taken from the private library. It is linked again to export just
# that, so no list is kept by hand.
base_exports = custom_target('base-exports',
  input: [base_lib, plugin, onnx_plugin, tool],
  output: 'gstclbase.map',
  command: [find_program('gst/base/exports.py'), find_program('nm'), '@INPUT@'],
  capture: true,
)
shared_library(base_name,
  kwargs: base_linking,
  link_args: ['-Wl,-Bsymbolic', '-Wl,--version-script=' + base_exports.full_path()],
  link_depends: base_exports,
  install: true,
  install_dir: get_option('libdir') / base_folder,
  install_rpath: '$ORIGIN/..',
)

gst_check_dep = dependency('gstreamer-check-1.0', version: gst_req,
  required: get_option('tests').disable_auto_if(meson.is_subproject()))
if gst_check_dep.found()
  subdir('docs/examples')
  subdir('tests')
endif
