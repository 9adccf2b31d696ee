"""Origin-trial tokens turn WebMCP on for ordinary visitors. A browser ignores a bad one without a word."""

import base64
from collections.abc import Sequence
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pydantic

from pywebmcp._core.errors import SetupError
from pywebmcp._core.log import logger

_PAYLOAD_START = 1 + 64 + 4  # After the version, the signature and the length.


class TrialToken(pydantic.BaseModel, defer_build=True):
    origin: str
    feature: str
    expiry: datetime
    subdomains: bool = pydantic.Field(False, alias="isSubdomain")

    @classmethod
    def read(cls, token: str) -> "TrialToken":
        try:
            return cls.model_validate_json(base64.b64decode(token, validate=True)[_PAYLOAD_START:])
        except ValueError:
            raise SetupError("origin_trial is not a token. Copy all of it from the trial's page.") from None

    @property
    def expired(self) -> bool:
        return self.expiry <= datetime.now(UTC)

    def covers(self, host: str) -> bool:
        """Whether it is for this `Host`. The scheme and a default port are often lost behind a proxy."""
        own, asked = urlsplit(self.origin), urlsplit("//" + host)
        same_name = asked.hostname == own.hostname or (
            self.subdomains and f"{asked.hostname}".endswith(f".{own.hostname}")
        )
        return same_name and asked.port in (None, own.port)


class OriginTrials:
    """A token that has lapsed is logged, not raised: the site works without it and must keep starting."""

    def __init__(self, given: str | Sequence[str] | None) -> None:
        self.texts = [text.strip() for text in ([given] if isinstance(given, str) else given or ()) if text.strip()]
        self._tokens = [TrialToken.read(text) for text in self.texts]
        self._reported: set[str] = set()
        for token in self._tokens:
            if "webmcp" not in token.feature.lower():
                self._report(f"is for the feature {token.feature!r}, not for WebMCP")
        self._check_expiry()

    def check_page(self, host: str) -> None:
        """The address that visitors use is first known when one asks for a page."""
        self._check_expiry()
        try:
            covered = any(token.covers(host) for token in self._tokens)
        except ValueError:
            return
        if not covered and "origin" not in self._reported:
            self._reported.add("origin")
            self._report(f"is for {', '.join(token.origin for token in self._tokens)}, but this page is on {host!r}")

    def _check_expiry(self) -> None:
        for token in self._tokens:
            if token.expired:
                self._report(f"for {token.origin} expired on {token.expiry:%Y-%m-%d}")

    def _report(self, problem: str) -> None:
        if problem not in self._reported:
            self._reported.add(problem)
            logger.warning("The origin_trial token %s, so ordinary visitors get no WebMCP from it.", problem)
