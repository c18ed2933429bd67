executable('measure', 'cameras.c', 'chain.c', 'feed.c', 'measure.c', 'networks.c', 'ops.c',
  dependencies: ops_dep,
)

executable('decode', 'decode.c', dependencies: gst_video_dep)
