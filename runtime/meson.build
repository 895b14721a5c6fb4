runtime_include = include_directories('.')

# The shim starts once for each command, and the stage must need nothing of the sandbox. So both are static if they can be.
links_statically = get_option('b_sanitize') == 'none' and cc.links(
  'int main(void) { return 0; }',
  args: '-static',
  name: 'static programs',
)
static_program = {'include_directories': runtime_include, 'link_args': links_statically ? ['-static'] : []}

each_agent = []
foreach name : agent_names
  each_agent += 'X(@0@, "@1@")'.format(name.underscorify(), name)
endforeach
configure_file(output: 'agent_list.h', configuration: {'FOR_EACH_AGENT(X)': ' '.join(each_agent)})

subdir('engine')
subdir('base')
subdir('secrets')
subdir('audit')
subdir('sandbox')
subdir('history')
subdir('policy')
subdir('supervisor')
subdir('channels/gate')
subdir('channels/hook')
subdir('channels/proxy')
subdir('channels/ssh')
subdir('wrap')
subdir('cli')

polrt_needs = [log_reading, enforce, eval_input, policy_loader, wrap]
if static
  polrt_needs += declare_dependency(
    sources: files('cli/allocation.c'),
    link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc',
  )
endif

# It is still loaded at a random address. That takes the archive of every library, and one that lacks it is linked shared.
is_all_static = static and get_option('b_pie') and cc.links(
  'int main(void) { return 0; }',
  args: '-static-pie',
  dependencies: [idn_needs, jansson, pcre2, seccomp, sodium, zstd],
  name: 'a static polrt',
)
programs += {
  'polrt': {'sources': polrt_sources, 'dependencies': polrt_needs, 'link_args': is_all_static ? ['-static-pie'] : []},
}
