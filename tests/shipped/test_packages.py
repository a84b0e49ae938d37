"""Each way of getting flame ends with a program that does the main job, away from the checkout."""

import platform
import subprocess
import tarfile
from pathlib import Path

import pytest
from support.flame import ROOT, Stacks
from support.shipped import DIST, shipped
from support.tools import require

pytestmark = [pytest.mark.unsanitized, pytest.mark.slow]

MACHINES = {"x86_64": "amd64", "aarch64": "arm64"}
DOCUMENTS = ["LICENSE", "NOTICES.txt", "RELINKING.md", "docs/installing.md"]


def make_packages(folder, *machines):
    require("dpkg-deb")
    for machine in machines:
        shipped(machine)
    subprocess.run(["tools/package", DIST, folder, *machines], cwd=ROOT, check=True)
    return folder


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return make_packages(tmp_path_factory.mktemp("packages"), *MACHINES)


def assert_profiles_with_nothing_else(program, workload):
    options = {"env": {"PATH": ""}, "text": True, "timeout": 60}
    subprocess.run([program, "record", "--", workload("split.c"), "2"], check=True, **options)
    assert "<title>compare_slowly (" in Path("profile.svg").read_text()
    folded = subprocess.check_output([program, "collapse", "profile.flame"], **options)
    assert Stacks.parse(folded).share("main", "heavy") == pytest.approx(60, abs=15)


@pytest.mark.records
@pytest.mark.statistical
def test_the_deb_installs_runs_and_goes_away(packages, workload):
    root = Path("root").resolve()
    (root / "var/lib/dpkg/updates").mkdir(parents=True)
    (root / "var/lib/dpkg/status").touch()
    dpkg = ["dpkg", f"--root={root}", "--log=dpkg.log", "--force-not-root", "--force-bad-path"]
    [deb] = packages.glob(f"*_{MACHINES[platform.machine()]}.deb")
    subprocess.run([*dpkg, "--install", deb], check=True)
    for name in [*DOCUMENTS, "copyright", "../../man/man1/flame.1.gz"]:
        assert (root / "usr/share/doc/flame" / name).stat().st_size
    assert_profiles_with_nothing_else(root / "usr/bin/flame", workload)
    subprocess.run([*dpkg, "--remove", "flame"], check=True)
    assert not (root / "usr").exists()


@pytest.mark.records
@pytest.mark.statistical
def test_the_tarball_runs(packages, workload):
    [tarball] = packages.glob(f"*-{platform.machine()}.tar.gz")
    subprocess.run(["tar", "-xzf", tarball, "--strip-components=1"], check=True)
    assert all(Path("share/doc/flame", name).stat().st_size for name in DOCUMENTS)
    assert_profiles_with_nothing_else("bin/flame", workload)


@pytest.mark.records
@pytest.mark.statistical
def test_a_clone_runs_without_building(workload):
    subprocess.run([require("git"), "clone", "-q", "--depth=1", ROOT.as_uri(), "clone"], check=True)
    if not Path(f"clone/dist/flame-linux-{platform.machine()}").exists():
        pytest.skip("no static binary is committed")
    assert_profiles_with_nothing_else("clone/dist/flame", workload)


@pytest.mark.parametrize("machine", MACHINES)
def test_each_package_holds_its_own_machines_binary(packages, machine):
    [tarball] = packages.glob(f"*-{machine}.tar.gz")
    with tarfile.open(tarball) as archive:
        program = archive.extractfile(tarball.name.replace(".tar.gz", "/bin/flame"))
        assert program.read() == shipped(machine).read_bytes()
    [deb] = packages.glob(f"*_{MACHINES[machine]}.deb")
    subprocess.run(["dpkg-deb", "--extract", deb, "."], check=True)
    assert Path("usr/bin/flame").read_bytes() == shipped(machine).read_bytes()


def test_the_checksums_are_right_and_come_out_the_same_again(packages):
    checked = subprocess.check_output(["sha256sum", "--check", "SHA256SUMS"], cwd=packages)
    assert checked.count(b": OK") == 2 * len(MACHINES)
    again = make_packages(Path("again").resolve(), "aarch64")
    assert (again / "SHA256SUMS").read_text() in (packages / "SHA256SUMS").read_text()
