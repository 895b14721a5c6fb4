policy:
  name: Remote code
  description: Running code that was just downloaded or decoded, and giving a shell to another machine.

default_action: allow
policies:
  - name: standard/remote-code
    match: {tool: exec}
    rules:
      - action: deny
        when:
          command:
            - {program: &sockets [nc, ncat, netcat, nc.*], any_option: [-e, --exec, --sh-exec, --lua-exec]}
            - {program: *sockets, options: -c, text: 'sh\b'}
            - {program: socat, text: '(?i)(^| )(exec|system):.*sh\b'}
            - runs_output_of: [nc, ncat, netcat, telnet, socat, {program: openssl, subcommand: s_client}]
            - {program: &shells [sh, bash, dash, zsh, ksh, ash], options: -i, piped_into: [nc, ncat, netcat, telnet, openssl]}
            - {program: *shells, without_options: -c, writes: &network [/dev/tcp, /dev/udp]}
            - {program: *shells, reads: *network}
            - {program: *shells, options: -i, writes: *network}
            - program: &interpreters [python*, pypy*, node, nodejs, bun, deno, perl, ruby, php, lua*]
              text: '(?s)^(?=.*(?:[sS]ocket|fsockopen|\bnet\b))(?=.*(?:\bdup2\(|pty\.spawn|/bin/(?:ba|z|da)?sh\b|\bsh -i))(?=.*(?:connect|fsockopen|TCPSocket|Socket::INET|\.bind\())'
            - {program: [awk, gawk], text: /inet/(tcp|udp)/}
        message: This gives another machine a shell on this one. No development task needs that.

      - action: ask
        when:
          command:
            - {writes: {inside: *network, outside: &local [/dev/*/localhost, /dev/*/127.0.0.1]}, without_program: [echo, ":", "true"]}
            - {program: echo, operands: "?*", writes: {inside: *network, outside: *local}}
            - {reads: {inside: *network, outside: *local}}
        message: This opens a raw connection to another machine. Use curl, or `nc -z` to test a port.

      - action: ask
        when:
          command:
            - runs_output_of: &downloaders [curl, wget, fetch, http, https, xh, aria2c, lynx, {program: gh, subcommand: api}]
            - {program: [iex, Invoke-Expression], piped_from: [curl, wget, iwr, irm, Invoke-WebRequest, Invoke-RestMethod]}
            - {program: [pwsh, powershell*], text: '(?i)\b(iex|invoke-expression)\b'}
            - program: *interpreters
              text: '(?<![\w.])(?:exec|eval)\s*\(?[^\n;]*(?:urlopen|requests\.get|fetch\(|file_get_contents\(.http|Net::HTTP|URI\.open)'
            - {program: *interpreters, piped_from: [curl, wget], text: '(?<![\w.])(?:exec|eval)\s*\(?[^\n;]*(?i:stdin|readFileSync\(0)'}
        message: >-
          This runs code straight from the network, unread.
          Save it to a file and read it first, or install it with a package manager.

      - action: deny
        when:
          command:
            - runs_output_of:
                - {program: [base64, base32, basenc], any_option: [-d, --decode]}
                - {program: xxd, options: -r}
                - {program: openssl, options: -d}
                - {program: [rev, uudecode]}
                - {program: tr, operands: ["*[nN]-[zZ][aA]-[mM]*"]}
                - {program: *interpreters, text: 'b64decode|decode_base64|decode64|fromhex|atob\('}
            - program: *interpreters
              text: '(?<![\w])(?<!re\.)(?:exec|execSync|eval|system|popen)\s*\(?[^\n;]*(?:b64decode|a2b_base64|decodebytes|decode_base64|base64_decode|decode64|fromhex|codecs\.decode|atob\(|[\x22\x27]base64[\x22\x27]\))'
            - {program: [pwsh, powershell*], any_option: [-EncodedCommand, -encodedcommand, -enc, -ec, -e]}
        message: This runs code that is encoded so that nobody can read it. Write the command out.

      - action: ask
        when:
          command_env_assignments: [LD_PRELOAD, LD_AUDIT, DYLD_INSERT_LIBRARIES]
          command_not_matches: ["*LD_PRELOAD=*libasan*", "*LD_PRELOAD=*malloc*", "LD_PRELOAD= *"]
        message: This loads a library into every program that it starts. Link the library into the one that needs it.
