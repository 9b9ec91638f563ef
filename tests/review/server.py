"""A running cit-review, and requests to it."""

import json
import signal
import subprocess
import urllib.request
from pathlib import Path
from typing import Any


class Server:
    def __init__(self, cit: Path, folder: Path, *options: str) -> None:
        self.process = subprocess.Popen(
            [cit, "review", *options], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        assert self.process.stdout
        with self.process.stdout as output:
            self.address = output.readline().decode().strip()
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def fetch(self, path: str, body: object = None) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        with self.opener.open(self.address + path, data) as answer:
            return answer.read()

    def ask(self, path: str, body: object = None) -> Any:
        return json.loads(self.fetch(path, body))

    def stop(self) -> None:
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait() == 0
