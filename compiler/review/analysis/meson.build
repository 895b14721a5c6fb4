# What can be proved about compiled policies, for --check and --diff. It reads only blobs.
analysis_lib = static_library(
  'analysis',
  files(
    'analysis.c',
    'automaton.c',
    'callers.c',
    'condition_index.c',
    'condition_samples.c',
    'conditions.c',
    'glob_automaton.c',
    'inclusion.c',
    'languages.c',
    'product.c',
    'proof.c',
    'regex_automaton.c',
    'shape.c',
    'solver.c',
    'subsumption.c',
    'witness.c',
    'witness_search.c',
  ),
  include_directories: compiler_include,
  dependencies: [emit, report],
)
analysis = declare_dependency(link_with: analysis_lib, include_directories: compiler_include, dependencies: [emit, report])
