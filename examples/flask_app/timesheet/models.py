from dataclasses import dataclass, field

from flask_login import UserMixin
from werkzeug.security import generate_password_hash


@dataclass
class User(UserMixin):
    id: str
    password_hash: str
    hours: dict[str, float] = field(default_factory=lambda: {"Website": 0})


users = {"demo": User("demo", generate_password_hash("example"))}
