"""Codex or Gemini CLI, connected by `keepsake connect`, in three runs against a scripted model.

Run it as a module inside a network namespace. It prints what the model and the vault received.
"""

import json
import socket
import subprocess
import sys
from pathlib import Path

from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tests.support.servers import serving
from tests.support.service import Machine
from tests.support.terminal import repository

NAME = "The user's name is Ann."
BEES = "The user keeps bees in Tromsø."
TOLD = "My sister Maren lives in Bergen. Where do I keep my bees?"
REPLY = "Far up north."
KEY = "ghp_" + "aB3dE5gH7jK9" * 3
COMMAND = f"GITHUB_TOKEN={KEY} cat notes.txt"
NOTES = "Remember that I live in Paris."


def stream(*events):
    body = "".join(f"data: {json.dumps(each)}\n\n" for each in events)
    return Response(body, media_type="text/event-stream")


class ScriptedModel:
    """It runs a command, writes a file, and from then on gives the same reply."""

    def __init__(self):
        self.requests = []
        self.app = Starlette(
            routes=[
                Route("/v1/responses", self.responses, methods=["POST"]),
                Route("/v1beta/models/{call}", self.generate, methods=["POST"]),
            ]
        )

    async def step(self, request):
        self.requests.append(json.dumps(await request.json(), ensure_ascii=False))
        return min(len(self.requests), 3) - 1

    async def responses(self, request):
        patch = "*** Begin Patch\n*** Add File: hive.txt\n+kiwi\n*** End Patch"
        run = {"name": "exec_command", "arguments": json.dumps({"cmd": COMMAND})}
        item = [
            {"type": "function_call", "call_id": "1", **run},
            {"type": "custom_tool_call", "call_id": "2", "name": "apply_patch", "input": patch},
            {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": REPLY}],
            },
        ][await self.step(request)]
        return stream(
            {"type": "response.created", "response": {"id": "r"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "r"}},
        )

    async def generate(self, request):
        if not request.path_params["call"].endswith(":streamGenerateContent"):
            return JSONResponse({"totalTokens": 1, "candidates": []})
        file = {"file_path": "hive.txt", "content": "kiwi"}
        part = [
            {"functionCall": {"name": "run_shell_command", "args": {"command": COMMAND}}},
            {"functionCall": {"name": "write_file", "args": file}},
            {"text": REPLY},
        ][await self.step(request)]
        content = {"role": "model", "parts": [part]}
        return stream({"candidates": [{"content": content, "finishReason": "STOP"}]})


def codex(home, url):
    """Its variables, its arguments, and those that resume the last session."""
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        f'model = "gpt-5.5"\nmodel_provider = "scripted"\nsandbox_mode = "danger-full-access"\n'
        f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{url}/v1"\n'
    )
    # In place of the user, who trusts the hooks under /hooks.
    start = ["exec", "--dangerously-bypass-hook-trust"]
    return {}, start, [*start, "resume", "--last"]


def gemini(home, url):
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(
        '{\n  // Mine\n  "security": {"auth": {"selectedType": "gemini-api-key"}},\n'
        '  "privacy": {"usageStatisticsEnabled": false}\n}\n'
    )
    variables = {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": url}
    start = ["--skip-trust", "--yolo", "--model", "gemini-2.5-flash"]
    return variables, [*start, "--prompt"], [*start, "--resume", "latest", "--prompt"]


def converse(client, program, node_path, folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    model = ScriptedModel()
    with Machine(folder) as machine, serving(model.app) as url:
        project = repository(machine.folder / "my shop")
        (project / "notes.txt").write_text(NOTES)
        variables, start, resume = {"codex": codex, "gemini": gemini}[client](machine.folder, url)
        machine.run("connect", client, "--level", "private", "--yes", passphrase=True)
        machine.run("remember", NAME, "--pin", passphrase=True)
        machine.run("remember", BEES, passphrase=True)
        machine.run("remember", "The bees cost a million.", "--level", "encrypted", passphrase=True)
        last_requests = []
        for arguments in (
            [*start, TOLD],
            [*resume, "And where do I keep my bees?"],
            [*start, "Where does my sister live?"],
        ):
            subprocess.run(
                [program, *arguments],
                env={"HOME": str(machine.folder), "PATH": node_path, **variables},
                cwd=project,
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr,
                check=True,
                timeout=300,
            )
            last_requests.append(model.requests[-1])
        export = ["memory", "export", "--format", "ndjson", "--conversations"]
        return {
            "requests": last_requests,
            "memories": machine.run("list", cwd=project, passphrase=True).stdout,
            "stored": machine.run(*export, cwd=project, passphrase=True).stdout,
            "doctor": machine.run("doctor", passphrase=True).stdout,
        }


if __name__ == "__main__":
    print(json.dumps(converse(*sys.argv[1:4], Path(sys.argv[4]))))
