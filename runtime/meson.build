runtime_include = include_directories('.')

subdir('engine')
subdir('base')
subdir('system')
subdir('audit')
subdir('network')
subdir('sandbox')
subdir('http')
subdir('cli')
subdir('policy')
subdir('enforce')
subdir('supervisor')
subdir('hooks')
subdir('gate')
subdir('wrap')

programs += {
  'polrt': {
    'sources': polrt_sources,
    'dependencies': [
      audit,
      cli,
      enforce,
      eval_input,
      policy_loader,
      wrap,
    ],
  },
}
