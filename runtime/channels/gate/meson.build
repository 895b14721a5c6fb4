if host_machine.system() == 'linux'
  gate_sources = files('arguments.c', 'explain.c', 'filter.c', 'gate_linux.c', 'program.c', 'special_cases.c', 'target.c', 'writes.c')
  gate_needs = [supervisor, seccomp]
else
  gate_sources = files('gate_none.c')
  gate_needs = [supervisor]
endif
gate = declare_dependency(
  link_with: static_library('gate', gate_sources, dependencies: gate_needs),
  dependencies: gate_needs,
)
