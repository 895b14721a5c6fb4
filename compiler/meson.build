compiler_include = include_directories('.')

dictionary = declare_dependency(
  link_with: static_library('dictionary', 'dictionary.c', 'names.c', dependencies: [base, engine, sodium]),
  dependencies: [base, sodium],
)

subdir('emit')
subdir('report')
subdir('analysis')

compiler_needs = [analysis, engine, http, idn, sodium, values, dependency('iconv'), dependency('yaml-0.1')]
compiler_lib = static_library(
  'compiler',
  files(
    'compile.c',
    'diag.c',
    'load/builtin.c',
    'load/inputs.c',
    'load/load.c',
    'load/lock.c',
    'load/remote.c',
    'merge.c',
    'parse/conditions.c',
    'parse/hosts.c',
    'parse/parse.c',
    'parse/read.c',
    'parse/rules.c',
    'parse/source.c',
    'parse/tests.c',
    'parse/times.c',
    'parse/tree.c',
    'parse/walls.c',
    'parse/when.c',
    'proposal.c',
    'suggest.c',
    'update/changes.c',
    'update/commit.c',
    'update/edit.c',
    'update/meaning.c',
    'update/review.c',
  ),
  builtin_table,
  dependencies: [compiler_needs, emit],
)
compiler = declare_dependency(
  link_with: compiler_lib,
  include_directories: compiler_include,
  dependencies: compiler_needs,
)

subdir('check')
subdir('replay')

programs += {
  'polc': {
    'sources': files(
      'cli/check.c',
      'cli/diff.c',
      'cli/init.c',
      'cli/list.c',
      'cli/main.c',
      'cli/output.c',
      'cli/replay.c',
      'cli/reports.c',
      'cli/shared.c',
      'cli/test.c',
      'cli/update.c',
    ),
    'dependencies': [check, compiler, replay, report],
  },
}
