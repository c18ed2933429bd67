python = find_program(get_option('python'), required: false)

python_tests = [
  'accuracy',
  'boxes',
  'classify',
  'docs',
  'drivers',
  'events',
  'examples',
  'false_alarms',
  'inputs',
  'install',
  'media',
  'networks',
  'no_driver',
  'nuisances',
  'objects',
  'opencv',
  'page',
  'process',
  'program_cameras',
  'program_clocks',
  'program_damage',
  'program_files',
  'program_mishaps',
  'program_labels',
  'program_service',
  'program_skim',
  'program_soak',
  'program_streams',
  'program_times',
  'program_usage',
  'recipes',
  'record',
  'report',
  'report_again',
  'report_histories',
  'report_limits',
  'report_store',
  'scores',
  'tamper',
]

if python.found()
  foreach name : python_tests
    file = 'test_' + name + '.py'
    test(name, python,
      args: ['-B', '-m', 'pytest', '-q', files(file)],
      env: test_env + {'CLVISION_BUILD': meson.project_build_root()},
      suite: 'python',
      # Its twenty programs must keep up with real time, which takes two whole cores.
      is_parallel: name != 'program_mishaps',
      depends: [plugin, media_plugin, onnx_plugin, faulty_plugin, own_context, slow_pad, tool],
      timeout: 3600,
    )
  endforeach
endif
