# Built here only so that the compilers and linters see it. Users build it against the installed library.
executable('embed', 'embed.c', include_directories: public_include, link_with: libpolrt)
