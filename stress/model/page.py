"""The model: what is on a page, and so which tools the browser should list. It shares no code with the runtime."""

from dataclasses import dataclass, field

SLOTS = 5
ITEMS = (1, 2)
VERSIONS = (0, 1, 2)
WAYS_TO_HIDE = ("hidden", "display", "visibility", "details", "dialog")
TOOLSETS = ("basics", "editor", "rows", "always", "awaited", "cart", "tray")
BOUND = ("editor", "rows", "cart")
HAND_WRITTEN = ("cart", "tray")
WHILE_HIDDEN = ("always", "tray")
READ_ONLY = ("ping", "open_1", "open_2", "peek")
THEIRS = "Theirs."

Listed = tuple[str, list[int]]
"""A tool's description, and its choices."""


@dataclass
class Mount:
    toolset: str
    item: int | None
    slot: int

    def tools(self, version: int) -> dict[str, Listed]:
        plain: Listed = "A tool.", []
        live: Listed = f"Version {version}.", []
        if self.toolset == "basics":
            sometimes = {"sometimes": plain} if version == 1 else {}
            return {"ping": plain, "advance": plain, "pick": ("A tool.", [version, 9]), **sometimes}
        names = {"editor": "save", "rows": f"open_{self.item}", "always": "stay", "awaited": "peek", "cart": "buy"}
        return {names.get(self.toolset, "carry"): live}


@dataclass
class Page:
    """One document.

    Attributes:
        removed: Elements that have left it, and may come back.
        taken: Names that the page's own script has registered.
        running: Calls that the server is holding, with their tool's name and item.
    """

    mounts: dict[int, Mount]
    removed: dict[int, Mount] = field(default_factory=dict)
    hidden: set[tuple[int, str]] = field(default_factory=set)
    taken: set[str] = field(default_factory=set)
    running: dict[int, tuple[str, int | None]] = field(default_factory=dict)

    def offered(self, version: int) -> dict[str, Mount]:
        """Our tools, each with a mount that offers it."""
        hidden = {slot for slot, _ in self.hidden}
        found: dict[str, list[Mount]] = {}
        for mount in self.mounts.values():
            if mount.slot not in hidden or mount.toolset in WHILE_HIDDEN:
                for name in mount.tools(version):
                    found.setdefault(name, []).append(mount)
        agreed = {name: mounts[0] for name, mounts in found.items() if len({each.item for each in mounts}) == 1}
        return {name: mount for name, mount in agreed.items() if name not in self.taken}

    def listed(self, version: int) -> dict[str, Listed]:
        ours = {name: mount.tools(version)[name] for name, mount in self.offered(version).items()}
        return ours | {name: (THEIRS, []) for name in self.taken}
