from pathlib import Path

import pytest

from reminder_runtime.cli.example import example
from reminder_runtime.errors import InputError

EXAMPLE = Path(__file__).parents[2] / "examples" / "breast-cancer.yaml"


def test_it_writes_the_example_and_may_be_repeated(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        example(Path("my trial"))
        assert Path("my trial", EXAMPLE.name).read_bytes() == EXAMPLE.read_bytes()
        assert "run 'my trial/breast-cancer.yaml' --out 'my trial/results'" in capsys.readouterr().out


def test_it_overwrites_nothing(tmp_path):
    own = tmp_path / EXAMPLE.name
    own.write_text("mine")
    with pytest.raises(InputError, match="choose another folder"):
        example(tmp_path)
    with pytest.raises(InputError, match="name a folder"):
        example(own)
    assert own.read_text() == "mine"
