"""The qualified names that are worked out for Python 3.10 are those that later versions keep."""

import re
import subprocess
import sys
import sysconfig
import types
from pathlib import Path

import pytest
from support.flame import ROOT

pytestmark = [
    pytest.mark.unsanitized,
    pytest.mark.skipif(sys.version_info < (3, 11), reason="this Python has no qualified names"),
]

AWKWARD = '''\
class Outer(dict, metaclass=(lambda: type)()):
    """
def not_a_function():
    """
# def commented(): (
    @staticmethod
    @print(
lambda: ")")
    async  def decorated(default=lambda: 0,
                         other='\\''):
        class Größe:
            def method(self): return lambda: 1

        return 1 + \\
2, lambda: 2
    if True:
        def conditional(self):  # :
            def inner():
                pass
    attribute = lambda: 3
define = classic = lambda: 4
'''


@pytest.fixture(scope="module")
def qualify(tmp_path_factory):
    program = tmp_path_factory.mktemp("scopes") / "scopes_check"
    sources = [Path(__file__).with_name("scopes_check.c"), ROOT / "src/python/scopes.c"]
    sources += [ROOT / f"src/base/{name}.c" for name in ("buffer", "error", "file", "memory")]
    flags = ["-D_GNU_SOURCE", "-ffunction-sections", "-Wl,--gc-sections", "-I", ROOT / "src"]
    subprocess.run(["gcc", *flags, *sources, "-o", program], check=True)

    def ask(path, codes):
        queries = "".join(f"{code.co_firstlineno} {code.co_name}\n" for code in codes)
        return subprocess.check_output([program, path], input=queries.encode()).decode().split()

    return ask


def code_objects(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from code_objects(constant)


def compiled(path):
    return list(code_objects(compile(Path(path).read_bytes(), path, "exec")))


@pytest.mark.parametrize(
    "text",
    [AWKWARD, "\ufeff" + AWKWARD.replace("\n", "\r\n"), AWKWARD.replace("    ", "\t").rstrip()],
    ids=["plain", "bom-crlf", "tabs"],
)
def test_awkward_definitions(qualify, text):
    Path("a.py").write_bytes(text.encode())
    codes = compiled("a.py")
    assert qualify("a.py", codes) == [code.co_qualname for code in codes]


@pytest.mark.parametrize("module", ["argparse", "asyncio/base_events", "typing", "unittest/mock"])
def test_the_standard_library(qualify, module):
    path = f"{sysconfig.get_path('stdlib')}/{module}.py"
    # What lies inside a lambda, a comprehension or an annotation is named without that step.
    codes = [code for code in compiled(path) if not re.search(r"<(?!locals).*\.", code.co_qualname)]
    codes = [code for code in codes if "__annotate__" not in code.co_qualname]
    assert len(codes) > 100
    assert qualify(path, codes) == [code.co_qualname for code in codes]


def test_a_source_that_was_edited_gives_no_other_class(qualify):
    Path("a.py").write_text("class A:\n    def first(self): pass\n")
    method = compiled("a.py")[-1:]
    Path("a.py").write_text("class B:\n    def second(self): pass\n")
    assert qualify("a.py", method) == ["first"]
