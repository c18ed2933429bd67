check_deps = [analytics_dep, cl_dep, gst_analytics_dep, gst_check_dep, gst_video_dep, math_dep,
  dependency('gstreamer-allocators-1.0'), dependency('gstreamer-controller-1.0'),
  cc.find_library('dl', required: false)]

# The test programs that need an OpenCL device, and those that do not.
device_tests = [
  'absdiff',
  'blobs',
  'blur',
  'changes',
  'compiling',
  'context',
  'convert',
  'converting',
  'cuda',
  'custom',
  'faults',
  'filter',
  'gmm',
  'gradient',
  'memory',
  'morph',
  'motion',
  'outdoors',
  'pairing',
  'redact',
  'robust',
  'soak',
  'tensor',
  'tensorbatch',
  'tensorinput',
  'threshold',
  'transform',
]
host_tests = [
  'address',
  'count',
  'counting',
  'decode',
  'decoders',
  'events',
  'record',
  'retimer',
  'roster',
  'settings',
  'shapes',
  'src',
  'tamper',
  'timeline',
  'tracker',
]

rig_lib = static_library('rig',
  'support/frames.c',
  'support/guardpool.c',
  'support/heapsize.c',
  'support/pipeline.c',
  'support/rig.c',
  'support/stream.c',
  'support/suite.c',
  'support/tensorrig.c',
  'support/trace.c',
  link_with: reference_lib,
  dependencies: check_deps,
)

# Linked ahead of the OpenCL loader, it is preloaded however a test is started.
shim_lib = shared_library('shim', 'support/shim.c',
  include_directories: root_inc,
  dependencies: [gst_dep, opencl_dep, cc.find_library('dl', required: false)],
)

fake_cuda = shared_module('fakecuda', 'support/fakecuda.c',
  link_args: '-Wl,-soname,libcuda.so.1',
  include_directories: root_inc,
  dependencies: [gst_dep, opencl_dep.partial_dependency(compile_args: true)],
)

slow_pad = shared_module('slowpad', 'support/slowpad.c',
  dependencies: [gst_dep, cc.find_library('dl', required: false)],
)

subdir('faulty')

# The private code that a program tests directly, and its mocks.
under_test = {
  'address': files('../../gst/media/src/gstcladdress.c'),
  'decode': files('support/mockdecoder.c'),
  'decoders': files('support/mockdecoder.c'),
  'retimer': files('../../gst/media/src/gstclretimer.c', '../../gst/media/gstclmedia.c'),
  'settings': files('../../gst/base/gstclsettings.c'),
  'src': files('support/mockcamera.c'),
}

programs = {}
foreach name : device_tests + host_tests + ['batch', 'decoder', 'kernels', 'movement']
  programs += {name: executable(name, name + '.c', under_test.get(name, []),
    include_directories: ['../../gst/media', '../../gst/media/src'],
    link_with: [shim_lib, rig_lib],
    dependencies: check_deps,
  )}
endforeach

outcomes = executable('outcomes', 'support/outcomes.c',
  link_with: [shim_lib, rig_lib],
  dependencies: check_deps,
)

# A linked plugin's $ORIGIN no longer leads to its libraries.
check_env += {'LD_LIBRARY_PATH': gst_dep.get_variable('libdir')}
needed = [plugin, own_element, media_plugin, fake_cuda]

foreach name : host_tests
  test(name, programs[name],
    env: check_env + {'OCL_ICD_VENDORS': '/nonexistent'},
    suite: 'host',
    depends: needed,
    timeout: 900,
  )
endforeach

# The routine run has each of these on the other path only.
second_paths = ['absdiff-discrete', 'blur-discrete', 'convert-discrete',
  'faults-unified', 'gmm-discrete', 'gradient-discrete',
  'motion-discrete', 'outdoors-discrete', 'robust-discrete', 'soak-discrete', 'tensor-discrete',
  'tensorbatch-discrete', 'tensorinput-discrete', 'threshold-discrete']

# One path after the other, so that the second finds its kernels compiled.
foreach suite, env : {
  'unified': {'GST_CL_MEMORY': 'unified'},
  'discrete': {'GST_CL_MEMORY': 'discrete'},
}
  foreach name : device_tests
    test(name + '-' + suite, programs[name],
      env: check_env + env,
      suite: (name + '-' + suite) in second_paths ? [suite, 'long'] : suite,
      depends: needed,
      timeout: 900,
    )
  endforeach
endforeach

# A short comparison of each element with its reference: for a further driver,
# in the kernels' GPU forms, and on Mesa's driver.
foreach name, cases : {
  'absdiff': 'test_wide_output_on_demand',
  'blobs': 'test_random,test_dense_noise,test_a_kernel_that_is_cut_short',
  'blur': 'test_aligned_rows,test_long_rows,test_every_radius',
  'convert': 'test_crops_and_turns,test_sizes,test_aligned_rows',
  'converting': 'test_an_even_scenes_noise_stays_small',
  'custom': 'test_the_previous_frame',
  'gmm': 'test_what_restarts_the_model',
  'gradient': 'test_borders_in_8_bits',
  'morph': 'test_operations',
  'movement': 'test_vectors_are_the_movement,test_what_has_left_is_a_ghost',
  'redact': 'test_methods,test_zones,test_masks_of_any_size',
  'tensor': 'test_changes_while_playing',
  'threshold': 'test_16_bits,test_every_value',
}
  env = check_env + {'GST_CHECKS': cases}
  test(name + '-short', programs[name], env: env, suite: 'short', depends: needed, timeout: 900)
  test(name + '-as-gpu', programs[name],
    env: env + {'CLVISION_PRETEND_GPU': '1', 'GST_CL_MEMORY': 'discrete'},
    suite: 'forms',
    depends: needed,
    timeout: 900,
  )
  test(name + '-rusticl', find_program('support/rusticl.sh'),
    args: programs[name],
    env: env,
    suite: ['forms', 'long'],
    depends: needed,
    timeout: 900,
  )
endforeach

test('batch', programs['batch'],
  env: check_env + {'GST_CL_MEMORY': 'discrete'},
  suite: 'forms',
  priority: 1,
  depends: needed,
  timeout: 900,
)

# Like `batch`, it stays out of the sanitized suites: GStreamer leaks a list whenever a log function is added.
test('movement', programs['movement'], env: check_env, suite: 'forms', depends: needed, timeout: 900)

# It needs every stock plugin, and those leak under the sanitizers.
if get_option('b_sanitize') == 'none'
  test('decoder', programs['decoder'], env: test_env, depends: needed, timeout: 900)
endif

test('kernels', find_program('support/oclgrind.sh'),
  args: programs['kernels'],
  env: check_env + {'GST_CL_MEMORY': 'discrete'},
  suite: 'oclgrind',
  depends: plugin,
  timeout: 1800,
)
