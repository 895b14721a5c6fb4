bench_topics = files(
  'audit.c',
  'check.c',
  'diff.c',
  'evaluation.c',
  'explain.c',
  'growth.c',
  'history.c',
  'hook.c',
  'matcher.c',
  'network.c',
  'repository.c',
  'sandbox.c',
  'scaling.c',
  'supervisor.c',
)

executable('only-exec', 'only_exec.c', kwargs: static_program)
executable('repeat', 'repeat.c')
executable('traffic', 'traffic.c')
if host_machine.system() == 'linux'
  executable('tls-traffic', 'tls_traffic.c', dependencies: dependency('openssl'))
endif

hyperscan = dependency('libhs', required: get_option('hyperscan'), include_type: 'system')

executable(
  'bench',
  bench_topics,
  files('checkout.c', 'engine.c', 'main.c', 'measure.c', 'repeater.c', 'report.c', 'server.c', 'workload.c'),
  c_args: [
    '-DBUILD_FOLDER="@0@"'.format(meson.project_build_root()),
    '-DSOURCE_FOLDER="@0@"'.format(meson.project_source_root()),
    hyperscan.found() ? '-DHAVE_HYPERSCAN' : [],
  ],
  dependencies: [base, engine, history, hyperscan, jansson, log_reading, sandbox],
)
