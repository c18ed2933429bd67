tool_deps = [
  dependency('json-glib-1.0', required: get_option('tool')),
  dependency('sqlite3', version: '>= 3.38', required: get_option('tool')),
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
  'tooldate.c',
  'toolerror.c',
  'toolmain.c',
  'tooloutcome.c',
  'toolpipeline.c',
  'toolreader.c',
  'toolrun.c',
  'toolsql.c',
  'toolstop.c',
  'in/toolidentity.c',
  'in/toolinput.c',
  'in/toolmarks.c',
  'in/toolsearch.c',
  'options/toolconfig.c',
  'options/tooloptions.c',
  'options/toolsettings.c',
  'options/toolvalues.c',
  'out/toolalbum.c',
  'out/toolannotation.c',
  'out/toolcommand.c',
  'out/toolconsole.c',
  'out/toolcrop.c',
  'out/toolevents.c',
  'out/toolformat.c',
  'out/toolheatmap.c',
  'out/toolobjects.c',
  'out/toolpages.c',
  'out/toolpath.c',
  'out/toolpicture.c',
  'out/toolprogress.c',
  'out/toolrecords.c',
  'out/toolsnapshot.c',
  'out/tooltracks.c',
  'out/toolwatch.c',
  'report/toolfiles.c',
  'report/toolfolders.c',
  'report/toolfunctions.c',
  'report/toolinbox.c',
  'report/toolkeeper.c',
  'report/toolkeeping.c',
  'report/toolreport.c',
  'report/toolresuming.c',
  'report/toolsettling.c',
  'report/toolstore.c',
  import('gnome').compile_resources('resources', 'resources.xml'),
  include_directories: ['in', 'options', 'out', 'report'],
  c_args: [
    '-D_GNU_SOURCE',
    '-DVERSION="@0@"'.format(meson.project_version()),
    '-DPLUGINS_FROM_BINDIR="@0@/gstreamer-1.0"'.format(libdir_from_bindir),
  ],
  # docs/architecture.md lists the few private functions that it calls.
  link_with: base_lib,
  dependencies: [base_deps, media_shared_dep, tool_deps, dependency('threads')],
  install: true,
  install_rpath: ':'.join('$ORIGIN' / libdir_from_bindir,
    '$ORIGIN' / libdir_from_bindir / base_folder),
)
install_man('gst-clvision-1.0.1')
