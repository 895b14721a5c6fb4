engine = declare_dependency(include_directories: [public_include, runtime_include], dependencies: pcre2)
