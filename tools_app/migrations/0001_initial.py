import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="ToolFunction",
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
                        max_length=64,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9_-]+\\Z", "Use only letters, digits, _ and -."
                            )
                        ],
                    ),
                ),
                (
                    "purpose",
                    models.TextField(
                        blank=True, help_text="What it does. Replaces its own description."
                    ),
                ),
                ("instructions", models.TextField(blank=True, help_text="How to call it.")),
                (
                    "applicability",
                    models.TextField(blank=True, help_text="When to use it, and when not."),
                ),
                (
                    "evaluation",
                    models.TextField(blank=True, help_text="What a good result looks like."),
                ),
                (
                    "parameters",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text='Descriptions by name: {"input": "The text to hash."}',
                    ),
                ),
                (
                    "confirm",
                    models.BooleanField(
                        blank=True,
                        help_text="Whether each call waits for the user's yes.",
                        null=True,
                    ),
                ),
                ("method", models.CharField(blank=True, editable=False, max_length=500)),
                (
                    "address",
                    models.CharField(
                        blank=True,
                        help_text="The gRPC server.",
                        max_length=300,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A(\\[[0-9A-Fa-f:.]+\\]|[\\w.-]+):\\d{1,5}\\Z",
                                "Write host:port, such as 127.0.0.1:50051.",
                            )
                        ],
                    ),
                ),
                ("tls", models.BooleanField(default=False, verbose_name="TLS")),
                (
                    "ca_certificate",
                    models.TextField(
                        blank=True,
                        help_text="In PEM form, if no public authority vouches for it.",
                        verbose_name="CA certificate",
                    ),
                ),
                (
                    "mcp",
                    models.CharField(
                        blank=True,
                        max_length=2000,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\Ahttps?://[^\\s/@]+(/\\S*)?\\Z",
                                "Write a URL with no password in it, such as http://127.0.0.1:9000/mcp.",
                            )
                        ],
                        verbose_name="MCP server",
                    ),
                ),
                (
                    "timeout",
                    models.FloatField(
                        blank=True,
                        help_text="Seconds that a call may take. Empty for the default.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.01),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                    ),
                ),
                ("descriptors", models.TextField(blank=True, editable=False)),
                ("offers", models.JSONField(editable=False, null=True)),
            ],
            options={
                "verbose_name": "tool",
                "ordering": ["name"],
            },
        ),
    ]
