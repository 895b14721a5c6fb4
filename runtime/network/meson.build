# Linked in where it can be, since each shared library slows every start of polrt.
idn_needs = [dependency('libidn2', static: true)]
idn_lib = static_library('idn', 'idn.c', include_directories: runtime_include, dependencies: idn_needs)
idn = declare_dependency(link_with: idn_lib, include_directories: runtime_include, dependencies: idn_needs)

network_advice = declare_dependency(
  link_with: static_library('network_advice', 'advice.c', dependencies: [base, engine]),
  dependencies: [base, engine],
)
