"""A file that a person chose in a form."""

from typing import IO


class Upload:
    """The type of a parameter that a form's file field fills. It is the same in every framework.

    Attributes:
        name: The file's name as the browser gave it. Never use it as a path.
        content_type: Its type as the browser gave it.
        file: Its content, open until the call ends.
    """

    __slots__ = ("content_type", "file", "name")

    def __init__(self, name: str, content_type: str | None, file: IO[bytes]) -> None:
        self.name = name
        self.content_type = content_type or "application/octet-stream"
        self.file = file

    def read(self) -> bytes:
        return self.file.read()

    def __repr__(self) -> str:
        return f"<Upload {self.name!r}>"
