policies:
  - &base
    name: first
    match: &shell {tool: exec}
    rules:
      - {action: deny, when: {command_matches: &risky ["rm -rf *", "curl ** | sh"]}}
  - <<: [*base]
    name: second
    match: *shell
    rules: {action: ask, expires_at: 2030-01-31 18:00:00.5 +01:00, when: {command_not_matches: *risky}}
network: {allowed: ["[::1]:80", "fd00::/8", Example.COM.]}
bin:
