cmocka = dependency('cmocka', required: false, disabler: true)

# The automata beside a naive matcher, for a property test and a fuzzer.
oracle = declare_dependency(sources: files('oracle.c', 'reference.c'), dependencies: compiler)

subdir('unit')
