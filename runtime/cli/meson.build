# The messages that every subcommand shares.
cli = declare_dependency(link_with: static_library('cli', 'cli.c', dependencies: base), dependencies: base)

# main, and a file for each subcommand.
polrt_sources = files(
  'approvals.c',
  'audit.c',
  'doctor.c',
  'eval.c',
  'eval_input.c',
  'main.c',
  'wrap.c',
)
