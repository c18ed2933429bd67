onnx_dep = dependency('libonnxruntime', required: false)
onnx_prefix = get_option('onnx_prefix')
if onnx_prefix != ''
  # conda-forge's has no pkg-config file.
  onnx_dep = declare_dependency(
    dependencies: cc.find_library('onnxruntime', dirs: onnx_prefix / 'lib', required: get_option('onnx')),
    compile_args: ['-isystem', onnx_prefix / 'include/onnxruntime/core/session',
      '-isystem', onnx_prefix / 'include/onnxruntime'],
  )
endif

# Empty if it is not built.
onnx_plugin = []
if get_option('onnx').require(onnx_dep.found(), error_message: 'ONNX Runtime is missing').allowed()
  onnx_plugin = shared_library('gstclvisiononnx',
    'gstclclassify.c',
    'gstclcrop.c',
    'gstcldecoding.c',
    'gstclevidence.c',
    'gstcllooks.c',
    'gstclmodel.c',
    'gstclnames.c',
    'gstclprovider.c',
    c_args: plugin_args,
    dependencies: [base_dep, onnx_dep],
    # Its own C++ library may be newer than the one that the linker sees.
    link_args: '-Wl,--allow-shlib-undefined',
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: get_option('libdir') / 'gstreamer-1.0',
    install_rpath: '$ORIGIN/..' + (onnx_prefix != '' ? ':' + onnx_prefix / 'lib' : ''),
  )
endif
