"""As much of a browser's document as a test of tools needs."""

from typing import Any

from bs4 import BeautifulSoup, Tag


class Document:
    def __init__(self, html: str = "") -> None:
        self._soup = BeautifulSoup(html, "html.parser")
        self._typed: dict[int, tuple[Tag, Any]] = {}  # By identity, as tags compare by content.
        self._assumed: dict[str, Any] = {}  # For controls that the test did not write out.

    def __str__(self) -> str:
        return str(self._soup)

    def mounts(self) -> list[Tag]:
        return [each for each in self._soup.select("webmcp-tools") if not each.find_parent("template")]

    def form_markers(self) -> list[Tag]:
        return list(self._soup.select("form[data-webmcp], form template[data-webmcp]"))

    def runtime_url(self) -> str:
        script = self._soup.select_one('script[data-src*="runtime.js"], script[src*="/runtime.js"]')
        return str(script.get("data-src") or script["src"]) if script else ""

    def append(self, html: str) -> None:
        """Add a mount, in a parent of its own."""
        self._soup.append(BeautifulSoup(f"<div>{html}</div>", "html.parser"))

    def swap(self, selector: str, html: str) -> None:
        if target := self._soup.select_one(selector):
            target.replace_with(BeautifulSoup(html, "html.parser"))

    def fill(self, selector: str, value: Any, *, must_exist: bool) -> None:
        controls = self._soup.select(selector)
        if len(controls) == 1:
            self._typed[id(controls[0])] = controls[0], value
        elif controls or must_exist:
            raise LookupError(f"{selector!r} matches {len(controls)} elements of the page, and fill needs one.")
        else:
            self._assumed[selector] = value

    def values(self, selector: str, mounts: list[Tag]) -> list[Any]:
        """The values of the controls that match inside these mounts' parents."""
        found = {id(each): each for mount in mounts if mount.parent for each in mount.parent.select(selector)}
        if not found and selector in self._assumed:
            return [self._assumed[selector]]
        return self.values_of(list(found.values()))

    def values_of(self, controls: list[Tag]) -> list[Any]:
        """Radio buttons of one name are one control, and so are several checkboxes."""
        held = [self._typed[id(each)][1] if id(each) in self._typed else _initial_value(each) for each in controls]
        if len(kinds := {(each.get("type"), each.get("name")) for each in controls}) == 1:
            [(kind, name)] = kinds
            checked = [each.get("value", "on") for each, is_on in zip(controls, held, strict=True) if is_on]
            if kind == "radio":
                return checked[-1:] or [""]
            if kind == "checkbox" and name and len(controls) > 1:
                return [checked]
        return held


def is_rendered(mount: Tag) -> bool:
    """Judged from the markup alone: style sheets need a real browser."""
    inside = mount
    for element in (mount, *mount.parents):
        closed = element.name in ("dialog", "details") and not element.has_attr("open")
        if element.has_attr("hidden") or "display:none" in str(element.get("style", "")).replace(" ", ""):
            return False
        if closed and inside.name != "summary":
            return False
        inside = element
    return True


def _initial_value(control: Tag) -> Any:
    if control.get("type") in ("checkbox", "radio"):
        return control.has_attr("checked")
    if control.name == "select":
        chosen = [_option_value(each) for each in control.select("option[selected]")]
        if control.has_attr("multiple"):
            return chosen
        return chosen[-1] if chosen else next(map(_option_value, control.select("option")), "")
    if control.name == "input":
        return control.get("value", "")
    return control.get_text().removeprefix("\n")


def _option_value(option: Tag) -> Any:
    return option.get("value", option.get_text().strip())
