# One archive, from which each program takes only the files that it calls. So it names no library: a program that calls
# values.c links Jansson, by way of `values`, and one that calls project_state.c links libsodium.
base_lib = static_library(
  'base',
  files(
    'account_@0@.c'.format(host_machine.system()),
    'arena.c',
    'clock.c',
    'console.c',
    'differences.c',
    'display.c',
    'dotenv.c',
    'files.c',
    'folder.c',
    'notify_@0@.c'.format(host_machine.system()),
    'path_map.c',
    'paths.c',
    'places.c',
    'process_@0@.c'.format(host_machine.system()),
    'project_state.c',
    'real_paths.c',
    'sockets.c',
    'spawning.c',
    'stamp.c',
    'temporary.c',
    'tree.c',
    'values.c',
    'watcher.c',
    'words.c',
  ),
  dependencies: [
    jansson.partial_dependency(compile_args: true, includes: true),
    sodium.partial_dependency(compile_args: true, includes: true),
  ],
  include_directories: [public_include, runtime_include],
)
base = declare_dependency(link_with: base_lib, include_directories: runtime_include)
values = declare_dependency(dependencies: [base, jansson])

idn_needs = [dependency('libidn2', static: host_machine.system() == 'linux')]
idn_lib = static_library('idn', 'idn.c', include_directories: runtime_include, dependencies: idn_needs)
idn = declare_dependency(link_with: idn_lib, include_directories: runtime_include, dependencies: idn_needs)

subdir('http')
