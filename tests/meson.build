plugin_dir = meson.project_build_root() / 'gst/elements'
media_dir = meson.project_build_root() / 'gst/media'
test_env = {
  'GST_PLUGIN_PATH': ':'.join(plugin_dir, media_dir, meson.project_build_root() / 'gst/onnx'),
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  # Meson would fill freed memory with a random byte. Mesa's compiler reads freed
  # instructions in LLVM's SPIR-V translator, and crashes if that byte is 1 to 3.
  'MALLOC_PERTURB_': '165',
}

# The C tests see only the stock plugins that they use, since a sanitized plugin
# must be scanned in the test's own process, and others leak when they load.
stock_dir = meson.current_build_dir() / 'stock'
run_command('mkdir', '-p', stock_dir, check: true)
foreach name : ['app', 'coreelements', 'coretracers', 'isomp4', 'jpeg', 'matroska', 'playback',
  'png', 'typefindfunctions', 'videoconvertscale', 'videofilter', 'videotestsrc']
  run_command('ln', '-sf', gst_dep.get_variable('pluginsdir') / 'libgst@0@.so'.format(name),
    stock_dir, check: true)
endforeach

# The leak tracer fails a program that leaves GStreamer objects behind. It leaks
# its own factory, so it does not run under the sanitizers.
check_env = test_env + {
  'GST_PLUGIN_PATH': ':'.join(plugin_dir, media_dir, meson.project_build_root() / 'docs/examples'),
  'GST_PLUGIN_SYSTEM_PATH_1_0': stock_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'check-registry.bin',
  'GST_REGISTRY_FORK': 'no',
  'GST_TRACERS': get_option('b_sanitize') == 'none' ? 'leaks' : '',
  # The allocators' caches for each thread would pass for leaks.
  'G_SLICE': 'always-malloc',
  'GLIBC_TUNABLES': 'glibc.malloc.tcache_count=0',
  # The leak checker can crash on its guess at a loaded library's thread storage.
  'ASAN_OPTIONS': 'intercept_tls_get_addr=0',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'lsan.supp',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
}

add_test_setup('quick', is_default: not meson.is_subproject(), exclude_suites: 'oclgrind',
  env: {'PYTEST_ADDOPTS': '-m "not full"'})
add_test_setup('full', env: {'CLVISION_FULL': '1'})

subdir('reference')
subdir('check')
subdir('bench')
subdir('eval')
subdir('python')
