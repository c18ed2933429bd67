cl_deps = [gst_dep, gst_base_dep, gst_video_dep, opencl_dep]

cl_sources = files('gstclallocator.c', 'gstclcontext.c', 'gstclfilter.c', 'gstclmemory.c')
cl_private_sources = files(
  'gstclbatch.c',
  'gstclcaps.c',
  'gstclcompiler.c',
  'gstclcopy.c',
  'gstclcores.c',
  'gstclcuda.c',
  'gstclcudacaps.c',
  'gstcldevice.c',
  'gstcldriver.c',
  'gstclenqueue.c',
  'gstclerror.c',
  'gstclexternal.c',
  'gstclfence.c',
  'gstclimport.c',
  'gstcljob.c',
  'gstclnegotiation.c',
  'gstclplanes.c',
  'gstclpoll.c',
  'gstclpools.c',
  'gstclprogram.c',
  'gstclsharing.c',
  'gstclstorage.c',
  'gstclwrap.c',
)
cl_headers = files('gstcl.h', 'gstcl-prelude.h', 'gstclcontext.h', 'gstclfilter.h', 'gstclmemory.h')

cl_lib = shared_library('gstcl-' + api_version, cl_sources + cl_private_sources,
  c_args: '-DBUILDING_GST_CL',
  include_directories: root_inc,
  dependencies: [cl_deps, cc.find_library('dl', required: false)],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
install_headers(cl_headers, subdir: 'gstreamer-1.0/gst/cl')

import('pkgconfig').generate(cl_lib,
  name: 'GStreamer OpenCL',
  filebase: 'gstreamer-cl-' + api_version,
  description: 'OpenCL contexts, memory and a base class for filters, shared with the clvision elements',
  subdirs: 'gstreamer-1.0',
  libraries: cl_deps,
)

gir_scanner = find_program('g-ir-scanner', required: get_option('introspection'))
gir_dep = dependency('gobject-introspection-1.0', required: get_option('introspection'))
if gir_scanner.found() and gir_dep.found()
  import('gnome').generate_gir(cl_lib,
    sources: cl_sources + cl_headers,
    namespace: 'GstCl',
    nsversion: api_version,
    identifier_prefix: 'GstCl',
    symbol_prefix: 'gst_cl',
    includes: ['Gst-1.0', 'GstBase-1.0', 'GstVideo-1.0'],
    header: 'gst/cl/gstcl.h',
    export_packages: 'gstreamer-cl-' + api_version,
    # The scanner cannot parse the intrinsics that cl_platform.h would include.
    extra_args: ['--quiet', '-U__SSE__', '-U__SSE2__', '-U__MMX__'],
    dependencies: cl_deps,
    install: true,
  )
endif

cl_dep = declare_dependency(link_with: cl_lib, include_directories: root_inc,
  dependencies: cl_deps)
meson.override_dependency('gstreamer-cl-' + api_version, cl_dep)
