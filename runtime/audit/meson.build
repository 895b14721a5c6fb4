# The audit log: its writer, its readers and `polrt audit`.
audit_needs = [base, engine, jansson, sodium]
audit_lib = static_library(
  'audit',
  files('audit.c', 'format.c', 'lines.c', 'record.c', 'redact.c', 'secrets.c'),
  dependencies: audit_needs,
)
audit = declare_dependency(link_with: audit_lib, dependencies: audit_needs)
