# Loading policies by name, and judging by a project's policy and the user's floor together.
policy_needs = [audit, engine, idn, jansson, sodium, system]
policy_lib = static_library('policy', files('cache.c', 'load.c', 'programs.c', 'rules.c'), dependencies: policy_needs)
policy_loader = declare_dependency(link_with: policy_lib, dependencies: policy_needs)
