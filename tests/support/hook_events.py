"""Each client's hook events, with the fields that its documentation or its schema gives."""

from dataclasses import dataclass
from itertools import count

_ids = count()


@dataclass
class ClaudeCode:
    """Codex and Gemini CLI follow its form."""

    folder: str
    session: str = "0199a213-81c0-7800-8aa1-bbab2a035a53"
    name = "claude-code"
    settings = ".claude/settings.json"

    def event(self, name, **fields):
        return {
            "session_id": self.session,
            "transcript_path": f"/home/ann/.claude/projects/shop/{self.session}.jsonl",
            "cwd": self.folder,
            "permission_mode": "default",
            "hook_event_name": name,
            **fields,
        }

    def start(self, source="startup"):
        return self.event("SessionStart", source=source, model="a-model")

    def compaction(self):
        return self.start("compact")

    def prompt(self, text):
        return self.event("UserPromptSubmit", prompt=text)

    def reply(self, text, prompt=""):
        return self.event("Stop", stop_hook_active=False, last_assistant_message=text)

    def tool(self, name, arguments, output):
        fields = {"tool_name": name, "tool_input": arguments, "tool_response": {"stdout": output}}
        return self.event("PostToolUse", tool_use_id=f"call_{next(_ids)}", **fields)

    def shell(self, command, output):
        return self.tool("Bash", {"command": command, "description": "Run it"}, output)

    def write(self, path, content):
        return self.tool("Write", {"file_path": f"{self.folder}/{path}", "content": content}, "")

    def context(self, event, answer):
        """Fails on a field that the client would refuse."""
        if not answer:
            return ""
        assert answer.keys() == {"hookSpecificOutput"}
        assert answer["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}
        assert answer["hookSpecificOutput"]["hookEventName"] == event["hook_event_name"]
        return answer["hookSpecificOutput"]["additionalContext"]


class Codex(ClaudeCode):
    name = "codex"
    settings = ".codex/hooks.json"

    def event(self, name, **fields):
        transcript = f"/home/ann/.codex/sessions/rollout-2026-11-02T09-30-00-{self.session}.jsonl"
        turn = {} if name == "SessionStart" else {"turn_id": str(next(_ids))}
        return super().event(name, **fields) | turn | {"transcript_path": transcript, "model": "m"}

    def write(self, path, content):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch"
        return self.tool("apply_patch", {"command": patch}, "Success.")


class Gemini(ClaudeCode):
    name = "gemini"
    settings = ".gemini/settings.json"

    def event(self, name, **fields):
        return {
            "session_id": self.session,
            "transcript_path": "/home/ann/.gemini/tmp/shop/chats/session.json",
            "cwd": self.folder,
            "hook_event_name": name,
            "timestamp": "2026-11-02T09:30:00.000Z",
            **fields,
        }

    def start(self, source="startup"):
        return self.event("SessionStart", source=source)

    def compaction(self, trigger="manual"):
        return self.event("PreCompress", trigger=trigger)

    def prompt(self, text):
        return self.event("BeforeAgent", prompt=text)

    def reply(self, text, prompt=""):
        return self.event("AfterAgent", prompt=prompt, prompt_response=text, stop_hook_active=False)

    def tool(self, name, arguments, output):
        name = {"Bash": "run_shell_command", "Write": "write_file"}.get(name, name)
        response = {"llmContent": output, "returnDisplay": output}
        return self.event("AfterTool", tool_name=name, tool_input=arguments, tool_response=response)


class Cursor(ClaudeCode):
    name = "cursor"
    settings = ".cursor/hooks.json"

    def event(self, name, **fields):
        return {
            "conversation_id": self.session,
            "generation_id": str(next(_ids)),
            "model": "default",
            "hook_event_name": name,
            "cursor_version": "3.20.17",
            "workspace_roots": [self.folder],
            "user_email": None,
            "transcript_path": None,
            **fields,
        }

    def start(self, source="startup"):
        return self.event("sessionStart", session_id=self.session, composer_mode="agent")

    def compaction(self):
        return self.event("preCompact", trigger="auto", context_usage_percent=85)

    def prompt(self, text):
        return self.event("beforeSubmitPrompt", prompt=text, attachments=[])

    def reply(self, text, prompt=""):
        return self.event("afterAgentResponse", text=text)

    def tool(self, name, arguments, output):
        name = {"Bash": "Shell"}.get(name, name)
        return self.event("postToolUse", tool_name=name, tool_input=arguments, tool_output=output)

    def context(self, event, answer):
        assert answer.keys() <= {"continue", "additional_context"}
        assert answer.get("continue", True) is True
        return answer.get("additional_context", "")


CLIENTS = [ClaudeCode, Codex, Gemini, Cursor]
