kernel_sources = custom_target('kernels',
  input: [
    'gmm.cl',
  ],
  depend_files: [
    'mixture.h',
    'picture.h',
    'vector.h',
  ],
  output: ['gstclkernels.c', 'gstclkernels.h'],
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)
