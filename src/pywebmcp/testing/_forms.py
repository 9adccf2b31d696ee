"""Forms that are tools, filled and submitted as a browser would."""

import base64
import re
import secrets
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode, urljoin

from bs4 import Tag
from pydantic_core import from_json

from pywebmcp._core.flow import Flow
from pywebmcp.testing._document import Document
from pywebmcp.testing._replies import failure, reply_in
from pywebmcp.testing._servers import ClientServer

_NOT_SENT = ("submit", "button", "reset", "image", "file")


class FakeForm:
    def __init__(self, document: Document, marker: Tag) -> None:
        self.element = marker if marker.name == "form" else marker.find_parent("form") or marker
        self.name = str(marker["toolname"])
        self._about = from_json(str(marker["data-webmcp"]))
        self._document = document
        self._controls: dict[str, list[Tag]] = {}
        for control in self.element.select("input[name], select[name], textarea[name]"):
            if control.get("type") not in _NOT_SENT and not control.has_attr("disabled"):
                self._controls.setdefault(str(control["name"]), []).append(control)
        self._writable = {
            name: controls[0]
            for name, controls in self._controls.items()
            if not any(each.get("type") == "hidden" or each.has_attr("readonly") for each in controls)
        }

    def descriptor(self) -> dict[str, Any]:
        """Its parameters have names and descriptions only: their types are the browser's to work out."""
        described = self._about["fields"]
        properties = {name: {"description": described[name]} if name in described else {} for name in self._writable}
        required = [name for name, control in self._writable.items() if control.has_attr("required")]
        schema = {"type": "object", "properties": properties, "required": required}
        return {"name": self.name, "description": self._about["description"], "inputSchema": schema}

    def submit(self, server: ClientServer, args: Mapping[str, Any], answer: Mapping[str, Any]) -> Flow[dict[str, Any]]:
        """The reply. If the site redirected, it has a `location`."""
        if unknown := args.keys() - self._writable.keys():
            return failure("invalid_arguments", f"{min(unknown)}: is not a field of this form")
        call_id, token = secrets.token_hex(16), self._about.get("token")
        headers = {"webmcp-call": call_id, **({"webmcp-form": token} if token else {"accept": "application/json"})}
        url, data = urljoin(server.url, str(self.element.get("action", ""))), urlencode(self._fields(args))
        if str(self.element.get("method", "")).lower() == "post":
            headers["content-type"] = "application/x-www-form-urlencoded"
            response = yield from server.send(
                "post", f"{url}&{urlencode(answer)}" if answer else url, data.encode(), headers
            )
        else:
            response = yield from server.send("get", f"{url.partition('?')[0]}?{data}", None, headers)
        verdict = re.search(rf"webmcp-{call_id}=([\w-]+)", response.cookies)
        return dict(from_json(base64.urlsafe_b64decode(verdict[1] + "=="))) if verdict else reply_in(response)

    def _fields(self, args: Mapping[str, Any]) -> list[tuple[str, Any]]:
        fields = []
        for name, controls in self._controls.items():
            for held in [args[name]] if name in args else self._document.values_of(controls):
                if isinstance(held, bool):
                    held = [controls[-1].get("value", "on")] if held else []
                if held != "" or controls[0].get("type") != "radio":
                    fields += [(name, each) for each in (held if isinstance(held, list) else [held])]
        return fields
