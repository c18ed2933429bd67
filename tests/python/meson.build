python = find_program(get_option('python'), required: false)

if python.found()
  foreach name : [
    'accuracy',
    'docs',
    'events',
    'examples',
    'false_alarms',
    'inputs',
    'install',
    'no_driver',
    'opencv',
  ]
    test(name, python,
      args: ['-B', '-m', 'pytest', '-q', files('test_@0@.py'.format(name))],
      env: test_env + {'CLVISION_BUILD': meson.project_build_root()},
      suite: 'python',
      # The longest goes first, so that no core idles at the end.
      priority: name == 'opencv' ? 1 : 0,
      depends: [plugin, own_context],
      timeout: 1800,
    )
  endforeach
endif
