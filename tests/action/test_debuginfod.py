"""The input `debuginfod`."""

import shutil
import subprocess

import pytest
from support.debuginfod import serving, variables
from support.flame import collapse
from support.tools import require

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]


def test_only_the_step_that_has_the_input_downloads(job, github, workload, tmp_path):
    (tmp_path / "debug").mkdir()
    program = shutil.copy(workload("split.c"), tmp_path / "debug")
    subprocess.run([require("strip"), program, "-o", "split"], check=True)
    with serving(tmp_path / "debug", workload) as url:
        runner = job(environment=variables(url, tmp_path / "cache"))
        use = runner.use(run="./split 1", name="named", debuginfod=True)
        assert collapse(use.outputs["profile"]).through("main", "medium", "inlined_step")
        assert not use.warnings

        shutil.rmtree(tmp_path / "cache")
        runner.use(run="./split 1", name="stripped")
        report = runner.use("report", merge="stripped", name="all")
        assert collapse(report.outputs["profile"]).through("[split]")
        assert not (tmp_path / "cache").exists()
