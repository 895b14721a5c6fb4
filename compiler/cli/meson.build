# main, and the modes.
polc_sources = files(
  'allow.c',
  'cached.c',
  'check.c',
  'diff.c',
  'import.c',
  'init.c',
  'list.c',
  'main.c',
  'output.c',
  'proposal.c',
  'replay.c',
  'reports.c',
  'review.c',
  'shared.c',
  'test.c',
  'test_programs.c',
  'update.c',
)

programs += {'polc': {'sources': polc_sources, 'dependencies': [check, compiler, diff, importer, policy_loader, replay, report, revision, update]}}
