# Each NAME.yml listed here becomes builtin:NAME. `polc --list` keeps this order.
builtin_names = [
  'standard',
  'aider',
  'claude',
  'cline',
  'codex',
  'gemini',
  'opencode',
]

builtin_files = []
foreach name : builtin_names
  builtin_files += files(name + '.yml')
endforeach

builtin_table = custom_target(
  'builtin_table.c',
  input: builtin_files,
  output: 'builtin_table.c',
  command: [find_program('embed.sh'), '@INPUT@'],
  capture: true,
)
