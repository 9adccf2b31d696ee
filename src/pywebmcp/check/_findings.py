"""What a check can find. The ids are stable: CI scripts match on them."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any, Literal

Severity = Literal["error", "warning", "note"]

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")

_IDS: dict[Severity, str] = {
    "error": """
        page-status insecure-context permissions-policy origin-agent-cluster no-api trial-expired old-spelling
        registration-refused mount-stray mount-no-script mount-failed name-invalid description-missing hint-misspelt
        key-misspelt schema-invalid schema-root form-incomplete form-duplicate form-no-submit form-ignored
    """,
    "warning": """
        no-tools frame-blocked trial-missing trial-origin trial-unreadable budget name-provider name-shared
        parameter-undescribed hint-missing hint-not-boolean schema-root-union schema-ref schema-null-union
        schema-boolean schema-no-items schema-required schema-keyword form-attribute form-control-omitted
        form-hidden-writable
    """,
    "note": "frame-skipped old-spelling-fallback hint-none hint-dropped schema-constraint form-control-locked",
}
SEVERITY_OF = {id: severity for severity, ids in _IDS.items() for id in ids.split()}


@dataclass(frozen=True)
class Finding:
    """One thing to put right. `where` and `message` quote the page, and so are untrusted."""

    id: str
    where: str
    message: str
    fix: str

    @property
    def severity(self) -> Severity:
        return SEVERITY_OF[self.id]

    def as_dict(self) -> dict[str, str]:
        return {"id": self.id, "severity": self.severity, **asdict(self)}


@dataclass(frozen=True)
class Report:
    """The page that was checked, the names of its tools, and the findings with the gravest first."""

    url: str
    tools: list[str]
    findings: list[Finding]

    @property
    def counts(self) -> dict[Severity, int]:
        counted = Counter(finding.severity for finding in self.findings)
        return {severity: counted[severity] for severity in SEVERITIES}

    def passes(self, *, strict: bool = False) -> bool:
        return not (self.counts["error"] or (strict and self.counts["warning"]))

    def as_dict(self) -> dict[str, Any]:
        findings = [finding.as_dict() for finding in self.findings]
        return {"url": self.url, "tools": self.tools, "counts": self.counts, "findings": findings}
