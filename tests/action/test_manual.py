"""The manual, the examples and the two action.yml files agree."""

import re

import pytest
import yaml
from action.rig.job import read_definition
from support.flame import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

ACTIONS = {"org/flame-action@v1": "", "./": "", "org/flame-action/report@v1": "report"}
WORKFLOWS = sorted([*ROOT.glob("examples/*.yml"), ROOT / ".github/workflows/profile.yml"])


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_the_action_accepts_a_workflows_inputs(job, path):
    jobs = yaml.safe_load(path.read_text())["jobs"].values()
    steps = [step for each in jobs for step in each["steps"] if step.get("uses") in ACTIONS]
    assert steps
    for step in steps:
        inputs = step.get("with", {}) | {"working-directory": "."}
        if ACTIONS[step["uses"]]:
            del inputs["working-directory"]
        use = job().begin(ACTIONS[step["uses"]], **inputs)
        use.take(use.pending[0])
        assert use.status == 0, use.log


@pytest.mark.parametrize(("folder", "page"), [("", "action.md"), ("report", "pull-requests.md")])
def test_the_manual_names_every_input_and_output(folder, page):
    definition = read_definition(ROOT / folder)
    named = set(re.findall(r"`([a-z-]+)[`:]", (ROOT / "docs" / page).read_text()))
    assert {*definition["inputs"], *definition["outputs"]} <= named
