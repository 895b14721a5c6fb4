cmocka = dependency('cmocka', required: false, disabler: true)

# The automata beside a naive matcher, for a property test and a fuzzer.
oracle = declare_dependency(sources: files('oracle.c', 'reference.c'), dependencies: compiler)

# Random policies and the calls to try them on, for the property tests of --check and --diff.
small_policies = declare_dependency(sources: files('small_policies.c'), dependencies: compiler)

subdir('unit')

# The end-to-end tests build their own copy. This one is for the compilers and linters to see.
if host_machine.system() == 'linux'
  static_library('fail-malloc', 'fail_malloc.c')
  # Only a program that loads libc can be given another allocator.
  executable('polrt-dynamic', polrt_sources, dependencies: polrt_needs)
endif
