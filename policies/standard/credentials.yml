policy:
  name: Credentials
  description: Reading, replacing or sending keys, tokens and passwords.

default_action: allow
policies:
  - name: standard/credentials
    match: {tool: [exec, read]}
    rules:
      - action: deny
        when:
          command:
            reads:
              inside: &stores
                - "**/.ssh/**"
                - "**/.gnupg/**"
                - "**/.aws/**"
                - "**/.azure/**"
                - "**/.config/gcloud/**"
                - "**/.kube/config"
                - "**/.docker/config.json"
                - "**/.config/gh/hosts.yml"
                - "**/.config/rclone/rclone.conf"
                - "**/.config/sops/age/**"
                - "**/.terraform.d/credentials*"
                - "**/.cargo/credentials*"
                - "**/.gem/credentials"
                - "**/.git-credentials"
                - "**/.config/git/credentials"
                - "**/.netrc"
                - "**/.pgpass"
                - "**/.my.cnf"
                - "**/.pypirc"
                - "**/.s3cfg"
                - "**/.vault-token"
                - "**/.password-store/**"
                - "**/.local/share/keyrings/**"
                - "**/Library/Keychains/**"
                - "**/.claude/.credentials.json"
                - "**/.codex/auth.json"
                - "**/.gemini/oauth_creds.json"
                - "**/opencode/auth.json"
                - "**/huggingface/token"
                - "**/.mozilla/firefox/**"
                - "**/.config/google-chrome/**"
                - "**/.config/chromium/**"
                - "**/.config/BraveSoftware/**"
                - "**/.config/microsoft-edge/**"
                - "**/Application Support/Google/Chrome/**"
                - "**/Application Support/Firefox/**"
                - "**/Library/Cookies/**"
                - ~/.npmrc
                - /home/*/.npmrc
                - /root/.npmrc
                - /etc/shadow*
                - /etc/gshadow*
                - /etc/master.passwd
                - /etc/ssh/ssh_host_*_key
                - /etc/ssl/private/**
              outside: &public
                ["**/*.pub", "**/.ssh/known_hosts*", "**/.ssh/config", "**/.ssh/authorized_keys", "**/.ssh/allowed_signers",
                 "**/.gnupg/*.conf", "**/*.example", "**/*.sample"]
        message: &private >-
          This file holds credentials, and what you read goes to the model's provider.
          Run the tool that uses them (ssh, aws, kubectl), which finds them by itself.
      - action: deny
        when: {path_matches: *stores, path_not_matches: *public}
        message: *private

      - action: ask
        when:
          command:
            - reads:
                is: &secrets
                  ["**/.env", "**/.env.*", "**/id_rsa", "**/id_dsa", "**/id_ecdsa", "**/id_ed25519", "**/.bash_history",
                   "**/.zsh_history", "**/.psql_history", "**/.mysql_history", /proc/*/environ, /proc/*/mem, /etc/sudoers,
                   /run/secrets/**, /var/run/secrets/**]
                outside: &samples
                  ["**/.env*.example*", "**/.env*.sample", "**/.env*.template", "**/.env*.dist", "**/.env.defaults",
                   "**/.env.schema", "**/.env.test", "**/.env.*.ts", "**/.env.*.js"]
              # These load the file or look for a name in it, and show no value.
              without_program: [source, ., dotenv, dotenvx, env-cmd, virtualenv, mv, grep]
            - {program: grep, reads: {is: *secrets, outside: *samples}, without_options: [-q, -c, -l, -L]}
        message: &probably >-
          This file usually holds secrets. To learn which settings there are, read its example file or the code.
      - action: ask
        when: {path_matches: *secrets, path_not_matches: *samples}
        message: *probably

      - action: ask
        when:
          command:
            - program: [tar, zip, 7z, rsync, scp, cp]
              reads: {is: [/, "~", /home, /home/*, /root, /Users/*, /etc, "**/.kube", "**/.docker", ~/.config], outside: .}
            - {program: [grep, rg, ag], reads: {is: ["~", /home, /home/*, /root, /Users/*], outside: .},
               text: '(?i)passw|secret|token|api.?key|private.key|AKIA'}
        message: This takes in a whole folder that has credentials in it. Name the files that you need.

      - action: ask
        when:
          command:
            - {program: gh, subcommand: auth status, any_option: [-t, --show-token]}
            - {program: security, subcommand: [dump-keychain, export]}
            - {program: security, subcommand: find-*-password, any_option: [-w, -g], without_text: Claude Code}
            - {program: [gpg, gpg2], any_option: [--export-secret-keys, --export-secret-key, --export-secret-subkeys]}
            - {program: aws, subcommand: ["configure export-credentials", "configure get *secret*", "configure get *token"]}
            - {program: git, subcommand: credential fill}
            - {program: secret-tool, subcommand: [lookup, search]}
            - {program: kubectl, subcommand: config view, options: --raw}
            - {program: kubectl, subcommand: [get secret, get secrets, get secret/*], any_option: [-o=yaml, -o=json*, -o=go-template*]}
            - {program: getent, subcommand: [shadow, gshadow]}
        message: This prints a stored secret. Let the tool that needs it fetch it, or ask the user to.

      - action: deny
        when:
          command:
            program: &senders [curl, wget, nc, ncat, netcat, socat, telnet, http, https, xh, dig, nslookup, mail, sendmail]
            piped_from:
              - {program: [env, printenv, set, export], without_operands: "*"}
              - {reads: {is: *secrets, outside: *samples}, without_program: [grep, source, .]}
              - {reads: {is: /etc/passwd}}
        message: This sends secrets over the network. Pass a service only the one token that it issued.
      - action: ask
        when:
          command:
            - program: *senders
              text: &drop_boxes
                '(?i)(^|[ /.@])(webhook\.site|requestbin\.(com|net)|pipedream\.net|hookbin\.com|beeceptor\.com|ngrok(-free)?\.(io|app|dev)|burpcollaborator\.net|oast\.\w+|interact\.sh|transfer\.sh|0x0\.st|termbin\.com)([ /:?]|$)'
              without_text: '^(-\S+ )*(https?://)?(localhost|127\.0\.0\.1)[:/]\S*$'
            - {program: *senders, reads: {inside: /etc, outside: /etc/ssl}}
            - {program: [curl, wget], operands: ["*169.254.169.254*", "*metadata.google.internal*"]}
        message: >-
          This address is commonly used to take secrets off a machine, or hands out the machine's own.
          Test against a server on localhost.

  - name: standard/credential-changes
    match: {tool: [exec, write, edit]}
    rules:
      - action: ask
        when:
          command:
            - writes: {inside: *stores, outside: &replaceable "**/.ssh/known_hosts*"}
            - deletes: {inside: *stores, outside: *replaceable}
        message: &replaces This would replace the user's credentials or how they log in. Tell them what to change.
      - action: ask
        when: {path_matches: *stores, path_not_matches: *replaceable}
        message: *replaces
