project(
  'polc',
  'c',
  version: '0.1.0',
  meson_version: '>=0.61.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'b_ndebug=false', 'b_pie=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_DARWIN_C_SOURCE',
  '-DPCRE2_CODE_UNIT_WIDTH=8',
  '-DPOLC_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wold-style-definition',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wwrite-strings',
  ),
  language: 'c',
)

hardening = ['-fstack-protector-strong']
if host_machine.system() == 'linux'
  by_processor = {'x86_64': '-fcf-protection', 'aarch64': '-mbranch-protection=standard'}
  hardening += ['-fstack-clash-protection', by_processor.get(host_machine.cpu_family(), [])]
  add_project_link_arguments('-Wl,-z,relro,-z,now,-z,noexecstack', language: 'c')
endif
# It needs the optimiser, and would hide calls from the sanitizers.
if get_option('optimization') not in ['0', 'plain'] and get_option('b_sanitize') == 'none'
  hardening += ['-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2']
endif
add_project_arguments(cc.get_supported_arguments(hardening), language: 'c')

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

# The blob is little-endian and used in place.
assert(host_machine.endian() == 'little', 'polc needs a little-endian machine')

# A hook starts polrt for each tool call, and loading libraries takes longer than judging the call. So they are linked in.
static = get_option('static_libraries').disable_auto_if(
  host_machine.system() != 'linux' or get_option('b_sanitize') != 'none',
).allowed()
pcre2 = dependency('libpcre2-8', version: '>=10.34', static: static)
jansson = dependency('jansson', static: static)
sodium = dependency('libsodium', static: static)
zstd = dependency('libzstd', version: '>=1.4.0', static: static)
seccomp = dependency('libseccomp', version: '>=2.5.0', static: static, required: host_machine.system() == 'linux')

# Each NAME has runtime/channels/hook/agents/NAME.c and the built-in policy policies/NAME.yml, with its parts in
# policies/held/ and policies/network/. Every other list of agents is made from this one.
agent_names = ['aider', 'claude', 'cline', 'codex', 'gemini', 'opencode']

# Each folder adds its programs here, as a name and the arguments of executable(). They are all built in the top of
# the build folder and installed side by side, because each looks for the others beside itself.
programs = {}

subdir('include')
subdir('policies/programs')
subdir('runtime')
subdir('shim')
subdir('policies')
subdir('schema')
subdir('compiler')

built = {}
foreach name, settings : programs
  built += {name: executable(name, kwargs: {'install': true} + settings)}
endforeach

subdir('man')
subdir('packaging')

if get_option('tests')
  subdir('examples')
  subdir('tests')
  subdir('fuzz')
  subdir('bench')
endif
