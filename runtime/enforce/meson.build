# The keys that reach beyond one decision: call_count, once, webhook and notify. Wrap and hook both use this.
# Also what the user has accepted: URLs, and the project's policy.
enforce_needs = [audit, http, policy_loader, values]
enforce_lib = static_library(
  'enforce',
  files(
    'accepted.c',
    'counts.c',
    'formats.c',
    'judgement.c',
    'memory.c',
    'notify.c',
    'once.c',
    'payload.c',
    'urls.c',
    'webhook.c',
  ),
  dependencies: enforce_needs,
)
enforce = declare_dependency(link_with: enforce_lib, dependencies: enforce_needs)
