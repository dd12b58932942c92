"""The `kaoiro` command run in this process, which spares each test the import of scipy."""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from kaoiro.cli import main


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


def kaoiro(*arguments, **variables):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    with (
        patch.object(sys, "argv", ["kaoiro", *map(str, arguments)]),
        patch.dict(os.environ, {"COLUMNS": "100", **variables}),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        code = 0
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    return Ran(code, *(stream.detach().getvalue().decode() for stream in (out, err)))
