default_action: allow
policies:
  - name: protect-data
    match: {tool: exec}
    rules:
      - action: deny
        when:
          command_matches: ["rm -rf /", "rm -rf ~"]
        message: This would delete data outside the project. Name the files inside the project instead.
tests:
  - {name: the root folder, tool: exec, params: {command: rm -rf /}, expect: deny}
