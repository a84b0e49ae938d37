"""Acts on the markers `perf_events` and `records`, and keeps them true."""

import functools
import os
import re
import tempfile

import pytest

from support.flame import flame

REFUSED = "perf events are refused"
# Tests call flame by its path. This also matches inside shell text, and the static binaries.
RECORDING = re.compile(r"""/flame(-linux-\w+)?["']? (record|compare) (?!--help|-h\b)""")
ACTION_RECORDS = re.compile(r'"(run|pid)": "[^"]')
running_test = None
action_inputs = ""


@functools.cache
def refusal_of_perf_events(*flags):
    with tempfile.TemporaryDirectory() as folder:
        result = flame("record", "--sampler", "perf", *flags, "true", cwd=folder, status=None)
    refused = "perf_event_paranoid" in result.stderr or "seccomp" in result.stderr
    return result.returncode == 125 and refused and result.stderr.strip()


def require_perf_events(*flags):
    """Debian and Ubuntu keep them from ordinary users. For root a refusal is a failure."""
    if os.geteuid() and (refusal := refusal_of_perf_events(*flags)):
        pytest.skip(f"{REFUSED}: {refusal}")


def check(test):
    """Skips a test whose needs are not met. Call it before the test's fixtures are set up."""
    global running_test
    running_test = test
    for marker in test.iter_markers("perf_events"):
        require_perf_events(*marker.args)


def starts_recording(command, environment):
    """Only the action's first stage gets its inputs, which decide whether a later one records."""
    global action_inputs
    action_inputs = environment.get("FLAME_ACTION_INPUTS", action_inputs)
    text = " ".join(map(str, command))
    return (
        ACTION_RECORDS.search(action_inputs) if "action record" in text else RECORDING.search(text)
    )


def catch_unmarked_recording(event, details):
    """An audit hook, which Python calls before it starts any process."""
    if event != "subprocess.Popen" or not running_test:
        return
    _, command, _, environment = details
    is_marked = any(map(running_test.get_closest_marker, ("perf_events", "records")))
    if starts_recording(command, environment or {}) and not is_marked:
        pytest.fail(
            "This test records, and has no marker that says so. Add @pytest.mark.perf_events, or "
            "@pytest.mark.records if it also passes where perf events are refused."
        )


def report_skipped_recordings(terminal):
    count = sum(REFUSED in str(report.longrepr) for report in terminal.stats.get("skipped", []))
    if count:
        terminal.write_sep("!", f"RECORDING TESTS SKIPPED: {count}", red=True, bold=True)
        terminal.write_line(
            "This user may not use perf events, so this run says little about the recorder.\n"
            "Run `sudo sysctl kernel.perf_event_paranoid=1` and test again. A container also\n"
            "needs `--cap-add PERFMON`."
        )
