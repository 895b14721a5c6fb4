public_include = include_directories('.')
install_headers('polrt.h')
