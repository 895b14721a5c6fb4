# The audit log: its writer and its readers.
audit_needs = [base, engine, jansson, secrets, sodium, values]
audit_lib = static_library(
  'audit',
  files(
    'audit.c',
    'format.c',
    'lines.c',
    'members.c',
    'reader.c',
    'record.c',
    'run.c',
  ),
  dependencies: audit_needs,
)
audit = declare_dependency(link_with: audit_lib, dependencies: audit_needs)
