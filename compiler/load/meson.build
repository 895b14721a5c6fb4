# Finding and reading a policy and all that it includes.
load_sources = files(
  'builtin.c',
  'inputs.c',
  'load.c',
  'lock.c',
  'remote.c',
)
