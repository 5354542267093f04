"""A stand-in for a model that replays written answers: python -m benchmarks.model_replay FOLDER [-- COMMAND]

It speaks OpenAI's /chat/completions on loopback. Each prompt is saved as FOLDER/HASH.prompt.txt, and is
answered with FOLDER/HASH.answer.txt. A prompt with no answer yet is declined, which ends that site's calls
without resting the provider. So one run collects a prompt for every site:

    python -m benchmarks.model_replay prompts -- issuetracker learn pages.jsonl

Have a model that has seen no label write the missing answers from the prompts' text alone, and run again
until none is missing. A command is run with the LLM_ settings that name this server. Without one, they are
printed, and the server runs until it is interrupted.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any


class ReplayServer(HTTPServer):
    def __init__(self, folder: Path, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.answered: list[Path] = []
        self.missing: list[Path] = []

    @property
    def settings(self) -> dict[str, str]:
        return {
            "LLM_ENABLED": "true",
            "LLM_PROVIDER": "openai",
            "LLM_MODEL": "replay",
            "LLM_API_KEY": "none",
            "LLM_BASE_URL": f"http://127.0.0.1:{self.server_port}/v1",
        }

    def answer(self, prompt: str) -> str | None:
        name = hashlib.sha256(prompt.encode()).hexdigest()[:16]
        question, answer = (self.folder / f"{name}.{part}.txt" for part in ("prompt", "answer"))
        question.write_text(prompt, encoding="utf-8")
        if not answer.exists():
            self.missing.append(question)
            return None
        self.answered.append(question)
        return answer.read_text(encoding="utf-8")


class _Handler(BaseHTTPRequestHandler):
    server: ReplayServer

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        text = self.server.answer(_prompt_in(request))
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text or ""},
            "finish_reason": "content_filter" if text is None else "stop",
        }
        reply = {"id": "replay", "object": "chat.completion", "created": 0, "model": request["model"]}
        payload = json.dumps({**reply, "choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_: Any) -> None:
        pass


def _prompt_in(request: dict[str, Any]) -> str:
    """All that a model would be told, the form of its reply included."""
    parts = [message["content"] for message in request["messages"]]
    if schema := request.get("response_format", {}).get("json_schema", {}).get("schema"):
        parts.append(f"The reply's JSON Schema: {json.dumps(schema, ensure_ascii=False)}")
    return "\n\n".join(parts) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("command", nargs="*")
    args = parser.parse_args()
    status = 0
    with ReplayServer(args.folder) as server:
        if args.command:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            status = subprocess.run(args.command, env=os.environ | server.settings, check=False).returncode
            server.shutdown()
        else:
            print(" ".join(f"{name}={value}" for name, value in server.settings.items()), flush=True)
            with suppress(KeyboardInterrupt):
                server.serve_forever()
    missing = dict.fromkeys(server.missing)
    (args.folder / "missing.txt").write_text("".join(f"{path}\n" for path in missing))
    print(
        f"{len(server.answered)} calls answered; {len(missing)} prompts wait in {args.folder / 'missing.txt'}",
        file=sys.stderr,
    )
    return status


if __name__ == "__main__":
    sys.exit(main())
