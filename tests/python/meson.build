python = find_program(get_option('python'), required: false)

if python.found()
  # A new file is found at the next `meson setup --reconfigure`, which ./run always does.
  script = 'import glob, sys; print(*sorted(glob.glob("test_*.py", root_dir=sys.argv[1])))'
  found = run_command(python, '-c', script, meson.current_source_dir(), check: true)
  foreach file : found.stdout().split()
    name = file.substring(5, -3)
    test(name, python,
      args: ['-B', '-m', 'pytest', '-q', files(file)],
      env: test_env + {'CLVISION_BUILD': meson.project_build_root()},
      suite: 'python',
      # The longest goes first, so that no core idles at the end.
      priority: name == 'opencv' ? 1 : 0,
      depends: [plugin, own_context, tool],
      timeout: 3600,
    )
  endforeach
endif
