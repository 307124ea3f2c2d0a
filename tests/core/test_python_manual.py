import re
from pathlib import Path


def test_the_examples_run_and_their_assertions_hold():
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 4
    exec("".join(examples), {})
