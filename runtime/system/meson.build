# What polrt asks of the operating system, beyond the sandbox and the gate.
system_lib = static_library(
  'system',
  files('process_@0@.c'.format(host_machine.system()), 'console.c', 'paths.c', 'sockets.c', 'spawning.c', 'stamp.c', 'temporary.c'),
  dependencies: base,
)
system = declare_dependency(link_with: system_lib, dependencies: base)
