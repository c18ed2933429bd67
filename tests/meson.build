test_env = {
  'GST_PLUGIN_PATH': plugin_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
}

# The leak tracer fails a program that leaves GStreamer objects behind.
check_env = test_env + {
  'GST_TRACERS': 'leaks',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'lsan.supp',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
}

add_test_setup('quick', is_default: true, exclude_suites: 'oclgrind',
  env: {'PYTEST_ADDOPTS': '-m "not full"'})
add_test_setup('full', exclude_suites: 'oclgrind', env: {'CLVISION_FULL': '1'})
add_test_setup('oclgrind', exe_wrapper: find_program('oclgrind.sh'))

subdir('reference')
subdir('check')
subdir('examples')
subdir('bench')
subdir('python')
