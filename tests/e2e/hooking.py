"""For tests of `polrt hook`: each agent's events as it really sends them, and what it makes of a reply."""

import json
import shutil
import subprocess
from dataclasses import dataclass

import pytest
from conftest import SANITIZER_REPORTS

AGENTS = ["claude", "codex", "gemini", "cline", "opencode"]
each_agent = pytest.mark.parametrize("agent", AGENTS)

EVENTS = {
    "claude": ("PreToolUse", "PostToolUse"),
    "codex": ("PreToolUse", "PostToolUse"),
    "gemini": ("BeforeTool", "AfterTool"),
    "opencode": ("tool.execute.before", "tool.execute.after"),
}


def change_policy(world, content):
    """As the user would, for one that may be looser."""
    world.policy(content)
    world.polrt("accept", "--yes", status=0)


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


# For each kind of call and each agent: its tool, and the input for a subject.
TOOLS = {
    "exec": {
        "claude": lambda line: ("Bash", {"command": line}),
        "codex": lambda line: ("Bash", {"command": line}),
        "gemini": lambda line: ("run_shell_command", {"command": line}),
        "cline": lambda line: ("run_commands", {"commands": [line]}),
        "opencode": lambda line: ("bash", {"command": line}),
    },
    "read": {
        "claude": lambda path: ("Read", {"file_path": path}),
        "codex": lambda path: ("view_image", {"path": path}),
        "gemini": lambda path: ("read_file", {"file_path": path}),
        "cline": lambda path: ("read_files", {"files": [{"path": path}]}),
        "opencode": lambda path: ("read", {"filePath": path}),
    },
    "write": {
        "claude": lambda path: ("Write", {"file_path": path, "content": "x"}),
        "codex": lambda path: ("apply_patch", {"command": patch(f"*** Add File: {path}", "+x")}),
        "gemini": lambda path: ("write_file", {"file_path": path, "content": "x"}),
        "cline": lambda path: ("editor", {"path": path, "new_text": "x"}),
        "opencode": lambda path: ("write", {"filePath": path, "content": "x"}),
    },
    "fetch": {
        "claude": lambda url: ("WebFetch", {"url": url, "prompt": "Sum it up"}),
        "gemini": lambda url: ("web_fetch", {"prompt": f"Sum up https://example.org and {url} for me"}),
        "cline": lambda url: ("fetch_web_content", {"requests": [{"url": url, "prompt": "Sum it up"}]}),
        "opencode": lambda url: ("webfetch", {"url": url}),
    },
}


def event(world, agent, tool, arguments, response=None, session="one", **more):
    """The hook's input before a tool, or after it if there is a response."""
    after = response is not None
    if agent == "cline":
        name = "tool_result" if after else "tool_call"
        call = {"id": "1", "name": tool, "input": arguments, **({"output": response} if after else {})}
        about = {"hookName": name, "taskId": session, "workspaceRoots": [str(world.project)], "iteration": 1}
        return {**about, name: call, **more}
    about = {"hook_event_name": EVENTS[agent][after], "session_id": session, "cwd": str(world.project)}
    return {**about, "tool_name": tool, "tool_input": arguments, **({"tool_response": response} if after else {}), **more}


def call(world, agent, kind, subject, **more):
    return event(world, agent, *TOOLS[kind][agent](str(subject)), **more)


@dataclass
class Outcome:
    decision: str
    reason: str = ""
    reply: object = None


def outcome(agent, status, out, err):
    """Only the forms that the agent heeds count as a deny or an ask."""
    assert not any(report in err for report in SANITIZER_REPORTS), err
    if status == 2 and err and agent != "cline":
        return Outcome("deny", err)
    assert status == 0, err
    if not out:
        return Outcome("allow")
    reply = json.loads(out)
    if agent == "cline":
        assert reply.get("cancel") is True or reply["overrideInput"] == 0
        return Outcome("deny", reply.get("errorMessage") or reply["context"], reply)
    if agent in ("gemini", "opencode"):
        assert reply["decision"] == "deny" or agent == "gemini"
        return Outcome(reply["decision"], reply["reason"], reply)
    if reply.get("decision") == "block" or reply.get("continue") is False:
        return Outcome("deny", reply.get("reason") or reply["stopReason"], reply)
    (inner,) = reply.values()
    assert list(inner) == ["hookEventName", "permissionDecision", "permissionDecisionReason"]
    assert inner["hookEventName"] == "PreToolUse"
    assert inner["permissionDecision"] == "deny" or (agent, inner["permissionDecision"]) == ("claude", "ask")
    return Outcome(inner["permissionDecision"], inner["permissionDecisionReason"], reply)


def hook(world, agent, given, *options, **keywords):
    """Runs the hook on an event, or on any text."""
    text = given if isinstance(given, str) else json.dumps(given)
    result = world.polrt("hook", agent, *options, input=text, **keywords)
    return outcome(agent, result.returncode, result.stdout, result.stderr)


def decide(world, agent, kind, subject, *options, **keywords):
    return hook(world, agent, call(world, agent, kind, subject), *options, **keywords).decision


class Running:
    """A hook that has been started. With `script`, a shell that is named as the agent runs that, and the hook as "$@"."""

    def __init__(self, world, agent, given, *options, script=None):
        self.agent = agent
        argv = [world.programs / "polrt", "hook", agent, *options]
        if script:
            argv = [shutil.copy("/bin/sh", world.root / agent), "-c", script, agent, *argv]
        source = world.root / f"event-{id(self)}"
        source.write_text(json.dumps(given))
        with open(source) as stdin:
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            self.process = subprocess.Popen(argv, stdin=stdin, cwd=world.project, env=world.environment(), **pipes)

    def finish(self):
        out, err = self.process.communicate(timeout=120)
        return outcome(self.agent, self.process.returncode, out, err)
