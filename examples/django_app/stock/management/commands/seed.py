from itertools import product
from typing import Any

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Permission, User
from django.core.management import BaseCommand

from ...models import Item

ACCOUNTS = {"manager": ["view_item", "add_item", "change_item"], "clerk": ["view_item", "add_item"]}


class Command(BaseCommand):
    help = "Adds 50 items and two accounts."

    def handle(self, *args: Any, **options: Any) -> None:
        for size, length in product((3, 4, 5, 6, 8), range(10, 60, 5)):
            Item.objects.get_or_create(name=f"Bolt M{size} x {length}", defaults={"quantity": size * length})
        for name, codenames in ACCOUNTS.items():
            user, _ = User.objects.get_or_create(username=name, defaults={"password": make_password("example")})
            user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
