from django.db import models


class Item(models.Model):
    name = models.CharField(max_length=60, unique=True, help_text="As it is written on the shelf.")
    quantity = models.PositiveIntegerField(help_text="How many are in stock.")

    def __str__(self) -> str:
        return self.name
