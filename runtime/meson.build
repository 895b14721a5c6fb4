runtime_include = include_directories('.')

subdir('engine')
subdir('base')
subdir('system')
subdir('audit')
subdir('sandbox')
subdir('http')
subdir('cli')

programs += {
  'polrt': {
    'sources': polrt_sources,
    'dependencies': [
      audit,
      cli,
    ],
  },
}
