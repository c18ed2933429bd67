media_inc = include_directories('.')
media_deps = [gst_dep, gst_base_dep, gst_app_dep, gst_video_dep, gio_dep, math_dep]

# What the program uses too: files that are hidden until they are complete, and URIs' passwords.
media_shared_lib = static_library('gstclmediashared',
  'record/gstclhidden.c',
  'record/gstclwriter.c',
  'src/gstcladdress.c',
  c_args: '-D_GNU_SOURCE',
  include_directories: root_inc,
  dependencies: media_deps,
  gnu_symbol_visibility: 'hidden',
)
media_shared_dep = declare_dependency(link_with: media_shared_lib,
  include_directories: root_inc, dependencies: media_deps)

libav_deps = [
  dependency('libavformat', version: '>= 59.27', required: get_option('libav')),
  dependency('libavcodec', required: get_option('libav')),
  dependency('libavutil', required: get_option('libav')),
]
libav_dep = []
if libav_deps[0].found()
  libav_dep = declare_dependency(sources: files('src/gstclcodecs.c', 'src/gstcldemuxer.c'),
    compile_args: '-DHAVE_LIBAV', dependencies: libav_deps)
endif

media_plugin = shared_library('gstclvisionmedia',
  '../base/gstclsettings.c',
  'decode/gstclchoice.c',
  'decode/gstcldecode.c',
  'decode/gstcldecoder.c',
  'decode/gstclinstance.c',
  'decode/gstclledger.c',
  'decode/gstclnvidia.c',
  'decode/gstcloutlet.c',
  'decode/gstclparallel.c',
  'decode/gstclskimmer.c',
  'gstclmedia.c',
  'plugin.c',
  'record/gstclbacklog.c',
  'record/gstclclip.c',
  'record/gstclparametersets.c',
  'record/gstclrecord.c',
  'record/gstclrecorder.c',
  'record/gstclrecordevents.c',
  'record/gstclrecordpads.c',
  'src/gstclalarm.c',
  'src/gstclcamera.c',
  'src/gstcldate.c',
  'src/gstclfeed.c',
  'src/gstcljoin.c',
  'src/gstclorder.c',
  'src/gstcloutput.c',
  'src/gstclplaylist.c',
  'src/gstclreader.c',
  'src/gstclretimer.c',
  'src/gstclrtsp.c',
  'src/gstclsource.c',
  'src/gstclsrc.c',
  'src/gstcltracks.c',
  'src/gstcltrust.c',
  'src/gstcltsdemux.c',
  c_args: plugin_args + ['-D_GNU_SOURCE'],
  dependencies: [media_shared_dep, libav_dep, dependency('gstreamer-rtsp-1.0', version: gst_req),
    cc.find_library('dl', required: false)],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
)
