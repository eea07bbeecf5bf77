"""Gives every application our driver alone, and empty caches."""

import os
import tempfile
from pathlib import Path

import pytest

from support import LIBRARY, only_driver


def pytest_configure(config: pytest.Config) -> None:
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    home = Path(folder.name)
    os.environ.update(only_driver(home / "vendors", LIBRARY))
    os.environ.update({f"XDG_{kind}_HOME": str(home / kind) for kind in ("CACHE", "CONFIG", "DATA")})
