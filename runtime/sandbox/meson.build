sandbox_sources = files(
  'home/held_changes.c',
  'home/history.c',
  'home/home.c',
  'home/ledger.c',
  'home/merge.c',
  'home/placeholders.c',
  'home/reports.c',
  'home/sync.c',
  'home/sync_file.c',
  'home/writing.c',
  'notices.c',
  'obstacles.c',
  'plan/agent.c',
  'plan/aider.c',
  'plan/allow.c',
  'plan/bin.c',
  'plan/codex.c',
  'plan/environment.c',
  'plan/executable.c',
  'plan/floor.c',
  'plan/git.c',
  'plan/guard.c',
  'plan/home.c',
  'plan/moved.c',
  'plan/network.c',
  'plan/places.c',
  'plan/plan.c',
  'plan/programs.c',
  'plan/project.c',
  'plan/settings.c',
  'plan/ssh.c',
  'plan/ssh_agent.c',
  'plan/subtrees.c',
  'plan/toolchains.c',
  'plan/walk.c',
  'probe.c',
  'project/commands.c',
  'project/covers.c',
  'project/digests.c',
  'project/entries.c',
  'project/folders.c',
  'project/held/changes.c',
  'project/held/commits.c',
  'project/held/config.c',
  'project/held/kinds.c',
  'project/held/lifetime.c',
  'project/held/store.c',
  'project/held/waiting.c',
  'project/hidden.c',
  'project/info.c',
  'project/project.c',
  'project/repository.c',
  'project/work_trees.c',
  'render/bwrap.c',
  'render/describe.c',
  'render/landlock.c',
  'render/render.c',
  'render/seatbelt.c',
  'sandbox.c',
  'scratch.c',
  'ssh_files.c',
)
sandbox_needs = [engine, secrets, sodium, values, dependency('threads')]

if host_machine.system() == 'linux'
  stage_sources = files('linux/stage.c')
  sandbox_sources += stage_sources + files(
    'linux/child.c',
    'linux/filters.c',
    'linux/inside.c',
    'linux/launch.c',
    'linux/mounts.c',
    'linux/overlay.c',
    'linux/probes.c',
    'linux/replaced.c',
    'linux/ruleset.c',
  )
  sandbox_needs += seccomp

  programs += {
    'polrt-stage': static_program + {
      'sources': stage_sources + files('linux/stage_main.c'),
      'dependencies': [
        base,
        engine.partial_dependency(includes: true),
        jansson.partial_dependency(compile_args: true, includes: true),
      ],
    },
  }
else
  sandbox_sources += files('darwin/launch.c', 'darwin/mounts.c')
endif

sandbox = declare_dependency(
  link_with: static_library('sandbox', sandbox_sources, dependencies: sandbox_needs),
  dependencies: sandbox_needs,
)
