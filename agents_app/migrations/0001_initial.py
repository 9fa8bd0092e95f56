import django.db.models.deletion
from django.db import migrations, models

import agents_app.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("loaded", models.JSONField(editable=False, null=True)),
                (
                    "name",
                    models.CharField(
                        max_length=64, unique=True, validators=[agents_app.models.validate_name]
                    ),
                ),
                (
                    "description",
                    models.TextField(
                        blank=True,
                        help_text="Shown to users and to other agents. “auto” chooses by it.",
                    ),
                ),
                ("prompt", models.TextField(help_text="The system prompt, in Markdown.")),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="Empty for the usual model.", max_length=200
                    ),
                ),
                ("tools", models.JSONField(blank=True, default=list)),
                (
                    "retrieve",
                    models.BooleanField(
                        default=False, verbose_name="search before the first model call"
                    ),
                ),
                (
                    "infer",
                    models.BooleanField(default=False, verbose_name="may run as a sub-agent"),
                ),
                ("active", models.BooleanField(default=True)),
                ("origin", models.CharField(blank=True, editable=False, max_length=300)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Handoff",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("label", models.CharField(max_length=100)),
                ("target", models.CharField(max_length=64, verbose_name="to agent")),
                (
                    "prompt",
                    models.TextField(help_text="Given to the next agent as the user's message."),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="agents_app.agent"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("agent", "label"), name="one_per_label")
                ],
            },
        ),
    ]
