tool_deps = [
  dependency('json-glib-1.0', required: get_option('tool')),
  dependency('sqlite3', version: '>= 3.38', required: get_option('tool')),
  dependency('gstreamer-rtsp-1.0', version: gst_req, required: get_option('tool')),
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

libav_deps = [
  dependency('libavformat', version: '>= 59.27', required: get_option('libav')),
  dependency('libavcodec', required: get_option('libav')),
  dependency('libavutil', required: get_option('libav')),
]
if libav_deps[0].found()
  tool_deps += declare_dependency(sources: ['in/toolcodecs.c', 'in/tooldemuxer.c'],
    compile_args: '-DHAVE_LIBAV', dependencies: libav_deps)
endif

tool = executable('gst-clvision-' + api_version,
  'toolanalysis.c',
  'tooldate.c',
  'toolerror.c',
  'toolmain.c',
  'toolmainstream.c',
  'tooloutlet.c',
  'toolprocess.c',
  'toolreader.c',
  'toolreading.c',
  'toolrun.c',
  'toolskimmer.c',
  'toolsql.c',
  'toolstop.c',
  'in/tooladdress.c',
  'in/toolaligner.c',
  'in/toolchoice.c',
  'in/tooldecoder.c',
  'in/toolfeed.c',
  'in/toolidentity.c',
  'in/toolinput.c',
  'in/toolledger.c',
  'in/toolmarks.c',
  'in/toolparser.c',
  'in/toolplaylist.c',
  'in/toolretimer.c',
  'in/toolretry.c',
  'in/toolrtsp.c',
  'in/toolsource.c',
  'in/tooltracks.c',
  'in/tooltrust.c',
  'options/toolconfig.c',
  'options/tooloptions.c',
  'options/toolproperty.c',
  'options/toolsettings.c',
  'options/toolvalues.c',
  'out/toolannotation.c',
  'out/toolclips.c',
  'out/toolcommand.c',
  'out/toolconsole.c',
  'out/toolevents.c',
  'out/toolformat.c',
  'out/toolheatmap.c',
  'out/toolnames.c',
  'out/toolobjects.c',
  'out/toolpages.c',
  'out/toolpicture.c',
  'out/toolprogress.c',
  'out/toolrecords.c',
  'out/toolsnapshot.c',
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
    '-D_XOPEN_SOURCE=700',
    '-DVERSION="@0@"'.format(meson.project_version()),
    '-DPLUGINS_FROM_BINDIR="@0@/gstreamer-1.0"'.format(libdir_from_bindir),
  ],
  # Of base, it uses only the reading and drawing of zones and boxes, and of record, the
  # writing of pictures.
  dependencies: [base_dep, record_dep, tool_deps, dependency('threads')],
  install: true,
  install_rpath: '$ORIGIN' / libdir_from_bindir,
)
install_man('gst-clvision-1.0.1')
