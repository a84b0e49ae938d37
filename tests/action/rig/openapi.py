"""GitHub's description of its REST API, as openapi.mjs reads it."""

import copy
import json
import subprocess
import threading
from pathlib import Path


class OpenApi:
    def __init__(self, node):
        script = Path(__file__).with_suffix(".mjs")
        self.process = subprocess.Popen(
            [node, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.lock = threading.Lock()
        self.blanks = {}

    def close(self):
        self.process.communicate()

    def ask(self, **question):
        with self.lock:
            print(json.dumps(question), file=self.process.stdin, flush=True)
            return json.loads(self.process.stdout.readline())

    def make(self, schema, **fields):
        """A value of the named schema: these fields, and blanks for the others that it requires."""
        if schema not in self.blanks:
            self.blanks[schema] = self.ask(blank=schema)
        return copy.deepcopy(self.blanks[schema]) | fields

    def faults(self, exchanges):
        return self.ask(exchanges=exchanges)
