# libpolrt. It uses libc and PCRE2, and nothing else.
engine_sources = files(
  'blob/open.c',
  'blob/verify.c',
  'decide/bin.c',
  'decide/caller.c',
  'decide/conditions.c',
  'decide/connection.c',
  'decide/decide.c',
  'decide/files.c',
  'decide/grants.c',
  'decide/line.c',
  'decide/parts.c',
  'decide/places.c',
  'decide/relations.c',
  'decide/rules.c',
  'decide/ruling.c',
  'decide/spellings.c',
  'decide/subject.c',
  'decide/targets.c',
  'decide/verdict.c',
  'match/glob.c',
  'match/match.c',
  'match/regex.c',
  'match/sieve.c',
  'network/host.c',
  'path.c',
  'programs/arguments.c',
  'programs/code.c',
  'programs/coreutils.c',
  'programs/effects.c',
  'programs/find.c',
  'programs/programs.c',
  'programs/sed.c',
  'scratch.c',
  'shell/braces.c',
  'shell/carriers.c',
  'shell/escapes.c',
  'shell/expansion.c',
  'shell/follow.c',
  'shell/grammar.c',
  'shell/redirect.c',
  'shell/streams.c',
  'shell/syntax.c',
  'shell/variables.c',
  'shell/word.c',
  'url.c',
  'walls.c',
)
engine_includes = [public_include, runtime_include]

engine_archive = static_library(
  'polrt',
  engine_sources,
  builtin_programs,
  include_directories: engine_includes,
  dependencies: pcre2.partial_dependency(compile_args: true, includes: true),
  gnu_symbol_visibility: 'hidden',
  # On x86 gcc would clear each struct with `rep stos`, which is slow to start.
  c_args: cc.get_supported_arguments('-mstringop-strategy=libcall'),
)

exports = meson.current_source_dir() / 'polrt.map'
libpolrt = shared_library(
  'polrt',
  link_whole: engine_archive,
  link_args: host_machine.system() == 'darwin' ? [] : ['-Wl,--version-script=' + exports],
  link_depends: exports,
  dependencies: dependency('libpcre2-8', static: false),
  version: '1.0.0',
  install: true,
)
import('pkgconfig').generate(
  name: 'polrt',
  description: 'Judges the calls of a coding agent by a compiled policy',
  libraries: ['-L${libdir}', '-lpolrt'],
)

# Our own programs link it statically, and may use its inner headers.
engine = declare_dependency(
  link_with: engine_archive,
  include_directories: engine_includes,
  dependencies: pcre2,
)
