# The shim starts once for each command and the stage once for each launch. So they do without the dynamic loader where
# they can, and without libc's start-up. `lean_program` holds the arguments of executable() for that.
links_statically = get_option('b_sanitize') == 'none' and cc.links(
  'int main(void) { return 0; }',
  args: '-static',
  name: 'static programs',
)
lean_program = {'include_directories': runtime_include, 'link_args': links_statically ? ['-static'] : []}

if (
  links_statically
  and [host_machine.system(), host_machine.cpu_family(), cc.sizeof('long')] == ['linux', 'x86_64', 8]
  and not get_option('b_coverage')
  and '-fcoverage-mapping' not in get_option('c_args')
  and get_option('b_pgo') == 'off'
)
  bare_args = ['-U_FORTIFY_SOURCE', '-fno-builtin', '-fno-lto', '-fno-stack-protector']
  bare_lib = static_library(
    'bare',
    'x86_64.c',
    # Without _GNU_SOURCE, connect has its POSIX type.
    c_args: bare_args + ['-U_GNU_SOURCE', '-D_DEFAULT_SOURCE', '-ffunction-sections'],
  )
  lean_program += {
    'c_args': bare_args,
    'link_whole': bare_lib,
    'link_args': ['-nostdlib', '-static', '-Wl,--gc-sections'],
    'override_options': ['b_pie=false'],
  }
endif
