scdoc = find_program('scdoc', native: true, required: get_option('man'))

if scdoc.found()
  foreach page : ['polc.1', 'polrt.1']
    custom_target(
      input: page + '.scd',
      output: page,
      command: scdoc,
      feed: true,
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man1',
    )
  endforeach
else
  warning('without scdoc the man pages are not installed')
endif
