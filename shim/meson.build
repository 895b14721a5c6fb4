# It starts once for each command, so it does without the dynamic loader where it can, and without libc's start-up.
shim_is_static = get_option('b_sanitize') == 'none' and cc.links(
  'int main(void) { return 0; }',
  args: '-static',
  name: 'static programs',
)
shim_is_bare = (
  shim_is_static
  and [host_machine.system(), host_machine.cpu_family(), cc.sizeof('long')] == ['linux', 'x86_64', 8]
  and not get_option('b_coverage')
  and get_option('b_pgo') == 'off'
)

shim_runtime = shim_is_bare ? files('bare_x86_64.c') : []
shim = {'sources': [shim_runtime, files('shim.c')], 'include_directories': runtime_include}
if shim_is_bare
  shim += {
    # Without _GNU_SOURCE, connect has its POSIX type.
    'c_args': [
      '-U_FORTIFY_SOURCE',
      '-U_GNU_SOURCE',
      '-D_DEFAULT_SOURCE',
      '-fno-builtin',
      '-fno-lto',
      '-fno-stack-protector',
    ],
    'link_args': ['-nostdlib', '-static'],
    'override_options': ['b_pie=false'],
  }
elif shim_is_static
  shim += {'link_args': ['-static']}
endif
programs += {'polrt-shim': shim}
