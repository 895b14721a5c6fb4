# The messages that every subcommand shares.
cli = declare_dependency(link_with: static_library('cli', 'cli.c', dependencies: base), dependencies: base)

# main, and a file for each subcommand.
polrt_sources = files(
  'audit.c',
  'main.c',
)
