network_advice = declare_dependency(
  link_with: static_library('network_advice', 'advice.c', dependencies: [base, engine]),
  dependencies: [base, engine],
)

# Debian 12 has no llhttp library, only its generated sources. Ubuntu 22.04 has only its predecessor, http-parser.
llhttp = dependency('libllhttp', version: '>=8.1', required: false)
llhttp_sources = ['/usr/share/llhttp/api.c', '/usr/share/llhttp/http.c', '/usr/share/llhttp/llhttp.c']
has_llhttp_sources = host_machine.system() == 'linux'
foreach file : llhttp_sources + ['/usr/share/include/llhttp/llhttp.h']
  has_llhttp_sources = has_llhttp_sources and import('fs').exists(file)
endforeach

if get_option('http_parser') or not (llhttp.found() or has_llhttp_sources)
  http_parser = cc.find_library('http_parser', has_headers: 'http_parser.h', required: false)
  assert(http_parser.found(), 'polrt-proxy needs llhttp 8.1 or later, or else http-parser 2.9')
  llhttp = declare_dependency(
    link_with: static_library('llhttp', 'http_parser/llhttp.c', dependencies: [base, http_parser]),
    include_directories: 'http_parser',
    dependencies: http_parser,
  )
elif not llhttp.found()
  llhttp_include = include_directories('/usr/share/include/llhttp', is_system: true)
  llhttp = declare_dependency(
    link_with: static_library(
      'llhttp',
      files(llhttp_sources),
      c_args: ['-DLLHTTP_STRICT_MODE=1', '-w'], # version 9 has no other mode
      include_directories: llhttp_include,
    ),
    include_directories: llhttp_include,
  )
endif

# polrt-proxy. Its reading of requests is a library, for the fuzzer.
proxy_requests_needs = [base, engine, llhttp, dependency('threads')]
proxy_requests = declare_dependency(
  link_with: static_library(
    'proxy_requests',
    files(
      'server/handshake.c',
      'server/message.c',
      'server/peer.c',
      'server/platform_@0@.c'.format(host_machine.system()),
      'server/relay.c',
    ),
    dependencies: proxy_requests_needs,
  ),
  dependencies: proxy_requests_needs,
)
proxy_confinement = []
if host_machine.system() == 'linux'
  proxy_confinement = declare_dependency(
    sources: files('server/confine_linux.c'),
    dependencies: [base, seccomp],
  )
endif
proxy_server_needs = [proxy_confinement, proxy_requests, sodium]
proxy_server = files('server/connection.c', 'server/dial.c', 'server/main.c', 'server/upstream.c')
programs += {
  'polrt-proxy': {'sources': [proxy_server, files('server/intercept_none.c')], 'dependencies': proxy_server_needs},
}

# polrt-keys is the same proxy with keys and OpenSSL. All that reads HTTP is again a library, for the fuzzer.
if host_machine.system() == 'linux'
  key_exchange_needs = [proxy_requests, jansson, sodium, dependency('zlib')]
  key_exchange = declare_dependency(
    link_with: static_library(
      'key_exchange',
      files('keys/exchange.c', 'keys/graphql.c', 'keys/keyring.c', 'keys/outlet.c', 'keys/scrub.c'),
      dependencies: key_exchange_needs,
    ),
    dependencies: key_exchange_needs,
  )
  programs += {
    'polrt-keys': {
      'sources': [proxy_server, files('keys/authority.c', 'keys/intercept.c', 'keys/tls.c', 'keys/trust.c')],
      'dependencies': [key_exchange, proxy_server_needs, dependency('openssl', version: '>=3.0')],
    },
  }
endif

# polrt's side of both, which is built with what starts the agent.
proxy_sources = files('base_urls.c', 'key_values.c', 'keys.c', 'proxy.c', 'registries.c')
