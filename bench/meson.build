bench_topics = files(
  'scaling.c',
)

executable(
  'bench',
  bench_topics,
  files('main.c', 'measure.c', 'report.c', 'workload.c'),
  c_args: '-DBUILD_FOLDER="@0@"'.format(meson.project_build_root()),
  dependencies: [base, engine, jansson],
)
