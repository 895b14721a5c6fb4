policy:
  name: Persistence
  description: Arranging for code to run later, from start-up files, cron, services and git hooks.

default_action: allow
policies:
  - name: standard/persistence
    match: {tool: [exec, write, edit]}
    rules:
      - action: deny
        when:
          command:
            writes: &logins ["**/.ssh/authorized_keys*", "**/.ssh/rc", /etc/sudoers, /etc/sudoers.d/**, /etc/pam.d/**]
        message: &way_in This would give someone a lasting way into the machine. Only its owner should.
      - action: deny
        when: {path_matches: *logins}
        message: *way_in

      # A repository of dotfiles has files of the same names, so only those in a home folder count.
      - action: ask
        when:
          command:
            writes: &startup
              - ~/.*shrc
              - ~/.*profile
              - ~/.bash_[al]*
              - ~/.zshenv
              - ~/.zlog*
              - ~/.gitconfig
              - ~/.config/git/config
              - /home/*/.*shrc
              - /home/*/.*profile
              - /home/*/.zshenv
              - /Users/*/.*shrc
              - /Users/*/.*profile
              - /root/.*shrc
              - /root/.*profile
              - ~/.config/fish/**
              - ~/.config/environment.d/**
              - "**/.config/autostart/**"
              - "**/.config/systemd/user/**"
              - "**/Library/LaunchAgents/**"
              - /Library/LaunchDaemons/**
              - /var/spool/cron/**
        message: &later >-
          What is in this file takes effect in every later session, outside this one's limits.
          Set it for the one command, or show the user the line to add.
      - action: ask
        when: {path_matches: *startup}
        message: *later

      - action: ask
        when:
          command:
            - {program: crontab, without_options: [-l, --help, -V, -T]}
            - {program: [at, batch], operands: "*", without_options: [-l, -c]}
            - {program: systemctl, subcommand: [enable, reenable, link, edit], without_options: --help}
            - {program: systemd-run, any_option: [--on-calendar, --on-boot, --on-active, --on-startup]}
            - {program: launchctl, subcommand: [load, bootstrap, enable, submit]}
            - {program: loginctl, subcommand: enable-linger}
            - {program: schtasks*, operands: "/[Cc]reate"}
            - {program: ssh-copy-id, without_options: -n}
        message: This changes what runs by itself, or who may log in, after the session ends. Show the user the command.

      - action: ask
        when:
          command:
            - writes: {inside: &hooks ["**/.git/hooks/**", "**/.git/config"], outside: "**/*.sample"}
            - program: git
              subcommand: config
              text: '(?i)(^| )(core\.(hookspath|fsmonitor|sshcommand)|init\.templatedir|credential\.helper) (?!false$|true$|\.husky)\S|alias\.\S+ !'
              without_options: [--get, --get-all, --unset, --unset-all]
        message: &hooked >-
          Git would run this later by itself, outside this session's limits.
          Keep the script in the project, and let the user install it.
      - action: ask
        when: {path_matches: *hooks, path_not_matches: "**/*.sample"}
        message: *hooked
