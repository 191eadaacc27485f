"""The manual's `sh` and `python` blocks run as they stand, page by page, with training cut short."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from demar import resolve, training
from demar.cli import main
from demar.sweeps import entries

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
TINY = {
    "steps": 200,
    "env.workers": 1,
    "replay.warmup": 2,
    "learner.batch_size": 2,
    "evaluation.episodes": 2,
    "threads": 1,
}


def blocks(page):
    """Language, file name and text of the blocks that are saved or run."""
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, name, text) for language, name, text in found if name or language in ("sh", "python")]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if blocks(page)]


def run_line(words, monkeypatch):
    program, *arguments = words[: words.index(">")] if ">" in words else words
    if program == "python":
        subprocess.run([sys.executable, *arguments], check=True, timeout=240)
        return
    assert program == "demar"
    monkeypatch.setattr(sys, "argv", words[:1] + arguments)
    with pytest.raises(SystemExit) as exit:
        main()
    assert not exit.value.code, shlex.join(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    usual = resolve.resolve
    for module in (resolve, training, entries):
        monkeypatch.setattr(module, "resolve", lambda task, config, given: usual(task, config, given | TINY))
    names = {}
    for language, name, text in blocks(page):
        if name:
            Path(name).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        else:
            for line in text.replace("\\\n", " ").splitlines():
                if words := shlex.split(line, comments=True):
                    run_line(words, monkeypatch)
