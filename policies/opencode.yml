policy:
  name: OpenCode
  description: OpenCode's files and programs.

bin:
  allowed: [opencode, node, bash, sh, env, git, rg]

expose:
  write: [~/.config/opencode, ~/.cache/opencode, ~/.local/share/opencode, ~/.local/state/opencode]
  read: [~/.opencode, ~/.agents, /etc/opencode]

env:
  allowed: ["OPENCODE_*", ANTHROPIC_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY, GEMINI_API_KEY, DEEPSEEK_API_KEY,
            GROQ_API_KEY, MISTRAL_API_KEY, XAI_API_KEY, GOOGLE_GENERATIVE_AI_API_KEY]

# OpenCode hands the model's command to the shell as it is, and runs no shell for itself. So nothing needs a grant.
tests:
  - {name: it adds no rule and no default, tool: exec, params: {command: make test}, expect: allow}
