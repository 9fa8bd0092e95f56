import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Trace",
            fields=[
                ("key", models.CharField(max_length=60, primary_key=True, serialize=False)),
                ("trace_id", models.CharField(db_index=True, max_length=32)),
                ("started_at", models.DateTimeField(db_index=True)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Span",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("span_id", models.CharField(max_length=16)),
                ("parent_span_id", models.CharField(blank=True, max_length=16)),
                ("name", models.TextField()),
                ("kind", models.CharField(max_length=10)),
                ("start_ns", models.BigIntegerField()),
                ("end_ns", models.BigIntegerField()),
                ("status", models.CharField(max_length=5)),
                ("status_message", models.TextField(blank=True)),
                ("attributes", models.JSONField()),
                ("events", models.JSONField()),
                (
                    "trace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spans",
                        to="tracing.trace",
                    ),
                ),
            ],
        ),
    ]
