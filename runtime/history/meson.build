history_needs = [base, sandbox, secrets, sodium, zstd]
history_lib = static_library(
  'history',
  files(
    'bounds.c',
    'contents.c',
    'coverage.c',
    'effects.c',
    'git_index.c',
    'history.c',
    'keeper.c',
    'past.c',
    'runs.c',
    'scan.c',
    'snapshot.c',
    'steps.c',
    'undo.c',
  ),
  dependencies: history_needs,
)
history = declare_dependency(link_with: history_lib, dependencies: history_needs)
