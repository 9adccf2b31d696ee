from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True
    operations = (
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(help_text="As it is written on the shelf.", max_length=60, unique=True)),
                ("quantity", models.PositiveIntegerField(help_text="How many are in stock.")),
            ],
        ),
    )
