record_deps = [gst_dep, gst_base_dep, gst_app_dep, gio_dep]

record_lib = static_library('gstclrecord',
  'gstclbacklog.c',
  'gstclclip.c',
  'gstclhidden.c',
  'gstclparametersets.c',
  'gstclrecorder.c',
  'gstclwriter.c',
  c_args: '-D_GNU_SOURCE',
  dependencies: record_deps,
  gnu_symbol_visibility: 'hidden',
)

record_dep = declare_dependency(link_with: record_lib, include_directories: root_inc,
  dependencies: record_deps)
