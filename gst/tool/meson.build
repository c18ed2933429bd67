tool_deps = [
  dependency('json-glib-1.0', required: get_option('tool')),
  dependency('gio-2.0', version: '>= 2.68', required: get_option('tool')),
  dependency('gstreamer-app-1.0', version: gst_req, required: get_option('tool')),
]
# Empty if the program is not built.
tool = []
foreach dep : tool_deps
  if not dep.found()
    subdir_done()
  endif
endforeach

# The way from the installed program to its libraries, wherever the prefix is moved.
libdir_from_bindir = run_command('realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / get_option('libdir'), check: true).stdout().strip()

tool = executable('gst-clvision-' + api_version,
  'tooladdress.c',
  'toolanalysis.c',
  'toolannotation.c',
  'toolbacklog.c',
  'toolclip.c',
  'toolconfig.c',
  'toolconsole.c',
  'tooldecoder.c',
  'toolerror.c',
  'toolevents.c',
  'toolformat.c',
  'toolheatmap.c',
  'toolinput.c',
  'toolmain.c',
  'toolobjects.c',
  'tooloptions.c',
  'toolparser.c',
  'toolpicture.c',
  'toolprogress.c',
  'toolproperty.c',
  'toolreading.c',
  'toolreport.c',
  'toolrun.c',
  'toolsettings.c',
  'toolsnapshot.c',
  'toolsource.c',
  'toolstop.c',
  'tooltap.c',
  'toolwriter.c',
  c_args: [
    '-D_POSIX_C_SOURCE=200809L',
    '-DVERSION="@0@"'.format(meson.project_version()),
    '-DPLUGIN_FROM_BINDIR="@0@/gstreamer-1.0/libgstclvision.so"'.format(libdir_from_bindir),
    '-DPLUGIN_FROM_BUILD="../elements/libgstclvision.so"',
  ],
  # Of base, it links only the reading and drawing of zones.
  dependencies: [base_dep, tool_deps, dependency('threads')],
  install: true,
  install_rpath: '$ORIGIN' / libdir_from_bindir,
)
install_man('gst-clvision-1.0.1')
