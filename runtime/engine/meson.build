# libpolrt. It uses libc and PCRE2, and nothing else.
engine_sources = files(
  'blob/open.c',
  'blob/verify.c',
  'match/glob.c',
  'match/match.c',
  'match/regex.c',
  'path.c',
  'scratch.c',
  'walls.c',
)
engine_includes = [public_include, runtime_include]

libpolrt = both_libraries(
  'polrt',
  engine_sources,
  include_directories: engine_includes,
  dependencies: pcre2,
  gnu_symbol_visibility: 'hidden',
  version: '1.0.0',
  install: true,
)

# Our own programs link it statically, and may use its inner headers.
engine = declare_dependency(
  link_with: libpolrt.get_static_lib(),
  include_directories: engine_includes,
  dependencies: pcre2,
)
