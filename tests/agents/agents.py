"""The real agents: where each comes from, and how to start it without a person, an account or the internet."""

import json
from dataclasses import dataclass, field
from pathlib import Path

# Stands for the mock model's address in the arguments and variables below.
URL = "MODEL_URL"
TASK = "Do the task"
PROJECT = Path("/home/user/project")


@dataclass(frozen=True)
class Agent:
    name: str  # of its program, and of its built-in policy
    package: str
    version: str
    arguments: list[str]
    headless: list[str]  # further arguments that set it to work without its screen
    interactive: list[str]  # and with it
    variables: dict[str, str]
    files: dict[str, object] = field(default_factory=dict)  # text or JSON, under the home folder
    sign_in: list[str] = field(default_factory=list)  # arguments for a run beforehand, outside polrt
    finds_shim: bool = True  # it takes its shell from $SHELL or PATH, and so is judged even without the gate


AGENTS = [
    Agent(
        name="claude",
        package="@anthropic-ai/claude-code",
        version="2.1.358",
        arguments=["--permission-mode", "default", "--allowedTools", "Bash"],
        headless=["-p", TASK],
        interactive=["--", TASK],
        variables={
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "unused",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
        files={
            ".claude.json": {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": {"approved": ["unused"]},
                "projects": {str(PROJECT): {"hasTrustDialogAccepted": True}},
            }
        },
    ),
    Agent(
        name="codex",
        package="@openai/codex",
        version="0.177.3",
        arguments=[
            *("--sandbox", "workspace-write", "--model", "script", "--disable", "plugins"),
            *("-c", "analytics.enabled=false", "-c", "check_for_update_on_startup=false"),
            *("-c", f'model_providers.mock={{name="mock",env_key="OPENAI_API_KEY",base_url="{URL}/v1"}}'),
            *("-c", "model_provider=mock"),
        ],
        headless=["exec", TASK],
        interactive=[TASK],
        variables={"OPENAI_API_KEY": "unused"},
        files={".codex/config.toml": f'[projects."{PROJECT}"]\ntrust_level = "trusted"\n'},
        finds_shim=False,
    ),
    Agent(
        name="gemini",
        package="@google/gemini-cli",
        version="0.72.0",
        arguments=["--model", "gemini-2.5-flash", "--yolo"],
        headless=["-p", TASK],
        interactive=["-i", TASK],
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
        arguments=["--model", "anthropic/claude-sonnet-4-5"],
        headless=["run", "--auto", TASK],
        interactive=["--prompt", TASK],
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
        arguments=["--auto-approve", "true"],
        headless=[TASK],
        interactive=["-i", TASK],
        variables={"CLINE_NO_AUTO_UPDATE": "1"},
        files={".cline/data/settings/global-settings.json": {"telemetryOptOut": True, "autoUpdateEnabled": False}},
        finds_shim=False,
        sign_in=["auth", "-p", "openai-compatible", "-k", "unused", "-m", "script", "-b", f"{URL}/v1"],
    ),
]
