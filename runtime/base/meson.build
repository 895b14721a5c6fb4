# What polc, polrt and the shim all need beside the engine. libc only.
base_lib = static_library(
  'base',
  files('arena.c', 'display.c', 'files.c', 'paths.c', 'places.c', 'words.c'),
  include_directories: runtime_include,
)
base = declare_dependency(link_with: base_lib, include_directories: runtime_include)
