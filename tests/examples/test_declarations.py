"""The shipped declarations check the tag in a project that has only one of Vue and React."""

import json
import re
import shutil
import subprocess

import pytest

from tests.support import NODE_MODULES, ROOT

USES = """\
export const right = <webmcp-tools toolset="cart" bound="{}" while-hidden="" />;
export const element: HTMLElement | null = document.querySelector("webmcp-tools");
export const supported: boolean = pywebmcp.isSupported;
export const notJson = <webmcp-tools toolset="cart" bound={{ id: 7 }} />;
export const noToolset = <webmcp-tools />;
"""


@pytest.mark.parametrize(("framework", "package"), [("vue", "vue"), ("react", "@types/react")])
def test_only_wrong_uses_of_the_tag_are_errors(framework, package, tmp_path):
    installed = tmp_path / "node_modules" / package
    installed.parent.mkdir(parents=True)
    installed.symlink_to(NODE_MODULES / package)
    for name in ("pywebmcp.d.ts", f"pywebmcp-{framework}.d.ts"):
        shutil.copy(ROOT / "src/pywebmcp" / name, tmp_path)
    (tmp_path / "uses.tsx").write_text(USES)
    options = {"strict": True, "noEmit": True, "module": "preserve", "jsx": "preserve", "jsxImportSource": framework}
    (tmp_path / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))

    output = subprocess.run([NODE_MODULES / ".bin/tsc"], cwd=tmp_path, capture_output=True, text=True).stdout
    errors = re.findall(r"^(\S+)\((\d+),\d+\): error", output, re.MULTILINE)
    assert errors == [("uses.tsx", "4"), ("uses.tsx", "5")], output
