from django.db import models


class Post(models.Model):
    title = models.CharField(max_length=20, unique=True, help_text="Shown in <b>lists</b>.")
    secret = models.CharField(max_length=20, default="never sent", editable=False)
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True)

    def __str__(self):
        return self.title
