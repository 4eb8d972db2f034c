import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from docs.make_reference import PAGE, page

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])


def prose(path):
    return re.sub(r"```.*?```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), flags=re.MULTILINE)
    return {re.sub(r"[^-\w ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run make reference"


def test_every_link_leads_somewhere():
    broken = []
    for path in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(path)):
            target = path.parent / name if name else path
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{path.relative_to(ROOT)}: {name}#{anchor}")
    assert broken == []


def test_nothing_tells_users_to_install_the_project_by_its_name():
    """It is not on PyPI, where anyone could take that name."""
    name = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["name"]
    by_name = re.compile(rf"pip install\W+({name}|reminder)(?![-\w]|(\[.*\])? @)")
    files = [*PAGES, *ROOT.glob("reminder_runtime/**/*.py")]
    assert [path for path in files if by_name.search(path.read_text(encoding="utf-8"))] == []


def test_the_tutorial_gives_a_model_that_predicts_and_a_ledger_that_verifies(tmp_path):
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    own_tables = text[text.index("## 3. ") : text.index("## 7. ")]
    script = "".join(re.findall(r"```sh\n(.*?)```", own_tables, flags=re.DOTALL))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "REMINDER_HOME": str(tmp_path / "home")}
    result = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=200
    )
    assert result.returncode == 0, result.stderr
    assert "Verified: biopsy succeeded after 20 rounds" in result.stdout
    heading, *rows = (tmp_path / "predictions.csv").read_text().splitlines()
    assert (heading, len(rows)) == ("prediction,p_benign,p_malignant", 9)
