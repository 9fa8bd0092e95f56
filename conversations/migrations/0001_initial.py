import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                (
                    "role",
                    models.CharField(
                        choices=[("user", "User"), ("assistant", "Assistant")], max_length=10
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("created", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("agent", models.CharField(blank=True, max_length=64)),
                ("channel", models.CharField(blank=True, max_length=20)),
                ("trace_id", models.CharField(blank=True, db_index=True, max_length=32)),
                ("finished", models.BooleanField(default=True)),
                ("stopped", models.BooleanField(default=False)),
                ("error", models.TextField(blank=True)),
                ("quoted", models.BooleanField(default=False)),
                ("found_nothing", models.BooleanField(default=False)),
                ("unsupported", models.JSONField(default=list)),
                ("citations", models.JSONField(default=list)),
                ("activity", models.JSONField(default=list)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("duration_ms", models.PositiveBigIntegerField(default=0)),
                ("sources", models.JSONField(default=list)),
                ("steps", models.JSONField(default=list)),
                ("closing", models.TextField(blank=True)),
                ("topic", models.JSONField(default=list)),
                ("basis", models.JSONField(default=dict)),
                ("withheld", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["position"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                ("agent", models.CharField(max_length=64)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated", models.DateTimeField(default=django.utils.timezone.now)),
                ("claimed_by", models.UUIDField(editable=False, null=True)),
                ("address", models.CharField(blank=True, editable=False, max_length=200)),
                ("heartbeat", models.DateTimeField(editable=False, null=True)),
                ("stopping", models.BooleanField(default=False, editable=False)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="children",
                        to="conversations.conversation",
                    ),
                ),
            ],
            options={
                "ordering": ["-updated", "id"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Feedback",
            fields=[
                (
                    "message",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="feedback",
                        serialize=False,
                        to="conversations.message",
                    ),
                ),
                ("vote", models.SmallIntegerField(choices=[(1, "Up"), (-1, "Down")])),
                ("comment", models.TextField(blank=True)),
                ("updated", models.DateTimeField(auto_now=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="message",
            name="conversation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="conversations.conversation",
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="question",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="answer",
                to="conversations.message",
            ),
        ),
        migrations.CreateModel(
            name="TeamsIdentity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("object_id", models.UUIDField(unique=True, verbose_name="Entra object ID")),
                (
                    "name",
                    models.CharField(blank=True, max_length=200, verbose_name="name in Teams"),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        help_text="They read the knowledge as this user. With none, they get no answers.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "Teams identity",
                "verbose_name_plural": "Teams identities",
                "ordering": ["name", "object_id"],
            },
        ),
        migrations.CreateModel(
            name="TeamsThread",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("teams_id", models.CharField(max_length=500, unique=True)),
                (
                    "conversation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, to="conversations.conversation"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["owner", "-updated"], name="conversatio_owner_i_224981_idx"),
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[],
            options={
                "verbose_name": "usage and feedback",
                "verbose_name_plural": "usage and feedback",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("conversations.feedback",),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(
                fields=("conversation", "position"), name="one_per_position"
            ),
        ),
    ]
