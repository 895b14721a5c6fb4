wrap_needs = [gate, hooks, sandbox]
wrap_lib = static_library(
  'wrap',
  files('agent.c', 'announce.c', 'first_run.c', 'janitor.c', 'shims.c', 'wrap.c'),
  dependencies: wrap_needs,
)
wrap = declare_dependency(link_with: wrap_lib, dependencies: wrap_needs)
