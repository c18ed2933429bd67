executable('measure', 'cameras.c', 'feed.c', 'measure.c', 'ops.c', 'pipeline.c',
  dependencies: ops_dep,
)
