python = find_program(get_option('python'), required: false)

python_tests = [
  'accuracy',
  'boxes',
  'classify',
  'deep',
  'docs',
  'drivers',
  'events',
  'examples',
  'false_alarms',
  'held_out',
  'inputs',
  'install',
  'label_scores',
  'labels',
  'media',
  'networks',
  'no_driver',
  'nuisances',
  'objects',
  'opencv',
  'parallel',
  'page',
  'page_days',
  'page_search',
  'process',
  'program_cameras',
  'program_clocks',
  'program_damage',
  'program_files',
  'program_mishaps',
  'program_labels',
  'program_objects',
  'program_service',
  'program_skim',
  'program_soak',
  'program_streams',
  'program_times',
  'program_usage',
  'providers',
  'recipes',
  'record',
  'report',
  'report_again',
  'report_histories',
  'report_limits',
  'report_store',
  'scores',
  'tally',
  'tamper',
  'weather',
]

# What CI runs of the program under the sanitizers: a model, a camera, a report,
# skimming, damage and a second decoder.
sanitized_samples = {
  'program_cameras': 'test_a_camera_that_fails_in_every_way',
  'program_damage': 'test_damage_in_the_middle[ts]',
  'program_labels': 'test_a_crossing_has_its_objects_last_label',
  'program_skim': 'test_with_a_range',
  'program_streams': 'test_a_faulty_decoder_is_passed_over',
}

python_env = test_env + {'CLVISION_BUILD': meson.project_build_root()}
python_depends = [plugin, media_plugin, onnx_plugin, faulty_plugin, own_context, slow_pad, tool,
  outcomes]
is_sanitized = get_option('b_sanitize') != 'none'

# Python cannot load a sanitized plugin, but the program finds its own. The
# search for leaks needs whole stacks, which are too slow for the long tests.
if is_sanitized
  asan_options = check_env['ASAN_OPTIONS'] + ':verify_asan_link_order=0'
  python_env += {
    'GST_PLUGIN_PATH': '',
    'GST_REGISTRY_FORK': 'no',
    'ASAN_OPTIONS': asan_options + ':detect_leaks=0',
    'UBSAN_OPTIONS': check_env['UBSAN_OPTIONS'],
  }
endif

if python.found() and is_sanitized
  sample_files = []
  sample_names = []
  foreach name, function : sanitized_samples
    sample_files += files('test_' + name + '.py')
    sample_names += function
  endforeach
  test('program', python,
    args: ['-B', '-m', 'pytest', '-q', '-k', ' or '.join(sample_names), sample_files],
    env: python_env + {
      'ASAN_OPTIONS': asan_options + ':fast_unwind_on_malloc=0:malloc_context_size=8',
      'LSAN_OPTIONS': check_env['LSAN_OPTIONS'],
      'G_SLICE': 'always-malloc',
    },
    suite: 'samples',
    priority: 1,
    depends: python_depends,
    timeout: 600,
  )
endif

if python.found()
  foreach name : python_tests
    if is_sanitized and not name.startswith('program_') and name != 'report'
      continue
    endif
    file = 'test_' + name + '.py'
    test(name, python,
      args: ['-B', '-m', 'pytest', '-q', files(file)],
      env: python_env,
      suite: 'python',
      # Its twenty programs must keep up with real time, which takes two whole cores.
      is_parallel: name != 'program_mishaps',
      # That test goes last, so that the cores are left to drain only once.
      priority: name == 'program_mishaps' ? -1 : 0,
      depends: python_depends,
      timeout: name == 'held_out' ? 10800 : 3600,
    )
  endforeach
endif
