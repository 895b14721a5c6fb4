data = get_option('datadir')
install_data('completions/polc.bash', install_dir: data / 'bash-completion/completions', rename: 'polc')
install_data('completions/polc.bash', install_dir: data / 'bash-completion/completions', rename: 'polrt')
install_data('completions/polc.zsh', install_dir: data / 'zsh/site-functions', rename: '_polc')
install_data('completions/polc.fish', 'completions/polrt.fish', install_dir: data / 'fish/vendor_completions.d')

if host_machine.system() == 'linux'
  configure_file(
    input: 'polrt.apparmor',
    output: 'polrt.apparmor',
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: data / 'polc',
  )
endif
