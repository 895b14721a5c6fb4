"""The real agents: where each comes from, and how to start it without a person, an account or the internet."""

import json
from dataclasses import dataclass, field

# Stands for the mock model's address in the arguments and variables below.
URL = "MODEL_URL"


@dataclass(frozen=True)
class Agent:
    name: str  # of its program, and of its built-in policy
    package: str
    version: str
    arguments: list[str]
    variables: dict[str, str]
    files: dict[str, object] = field(default_factory=dict)  # JSON, under the home folder
    sign_in: list[str] = field(default_factory=list)  # arguments for a run beforehand, outside polrt


AGENTS = [
    Agent(
        name="claude",
        package="@anthropic-ai/claude-code",
        version="2.1.358",
        arguments=["--permission-mode", "default", "--allowedTools", "Bash", "-p", "Do the task"],
        variables={
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "unused",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
    ),
    Agent(
        name="codex",
        package="@openai/codex",
        version="0.177.3",
        arguments=[
            *("exec", "--sandbox", "workspace-write", "--model", "script", "--disable", "plugins"),
            *("-c", "analytics.enabled=false", "-c", "check_for_update_on_startup=false"),
            *("-c", f'model_providers.mock={{name="mock",env_key="OPENAI_API_KEY",base_url="{URL}/v1"}}'),
            *("-c", "model_provider=mock", "Do the task"),
        ],
        variables={"OPENAI_API_KEY": "unused"},
    ),
    Agent(
        name="gemini",
        package="@google/gemini-cli",
        version="0.72.0",
        arguments=["--model", "gemini-2.5-flash", "--yolo", "-p", "Do the task"],
        variables={"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "unused", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        files={
            ".gemini/settings.json": {
                "general": {"enableAutoUpdate": False},
                "privacy": {"usageStatisticsEnabled": False},
                "security": {"auth": {"selectedType": "gemini-api-key"}},
            }
        },
    ),
    Agent(
        name="opencode",
        package="opencode-ai",
        version="1.19.5",
        arguments=["run", "--auto", "--model", "anthropic/claude-sonnet-4-5", "Do the task"],
        variables={
            "ANTHROPIC_API_KEY": "unused",
            "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"anthropic": {"options": {"baseURL": f"{URL}/v1"}}}}),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
        },
    ),
    Agent(
        name="cline",
        package="cline",
        version="3.0.76",
        arguments=["Do the task"],
        variables={"CLINE_NO_AUTO_UPDATE": "1"},
        files={".cline/data/settings/global-settings.json": {"telemetryOptOut": True, "autoUpdateEnabled": False}},
        sign_in=["auth", "-p", "openai-compatible", "-k", "unused", "-m", "script", "-b", f"{URL}/v1"],
    ),
]
