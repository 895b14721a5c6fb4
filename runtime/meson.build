runtime_include = include_directories('.')

subdir('engine')
subdir('base')
