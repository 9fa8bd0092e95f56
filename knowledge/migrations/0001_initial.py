import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="IndexState",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("generation", models.UUIDField(default=uuid.uuid4)),
                ("revision", models.PositiveBigIntegerField(default=0)),
                ("embedding_model", models.TextField(blank=True)),
                ("selector", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Origin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.CharField(max_length=1000, unique=True)),
                ("url", models.TextField(db_index=True)),
                ("base", models.TextField()),
                ("sitemap", models.TextField(blank=True)),
                ("folder", models.TextField(blank=True)),
                ("fetched_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("loaded", models.JSONField(editable=False, null=True)),
                ("name", models.CharField(max_length=200, unique=True)),
                ("sources", models.JSONField(blank=True, default=list)),
                ("types", models.JSONField(blank=True, default=list)),
                ("iris", models.JSONField(blank=True, default=list, verbose_name="IRI prefixes")),
                ("users", models.JSONField(blank=True, default=list, verbose_name="allowed users")),
                (
                    "groups",
                    models.JSONField(blank=True, default=list, verbose_name="allowed groups"),
                ),
            ],
            options={
                "verbose_name_plural": "policies",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="PolicyDefault",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("loaded", models.JSONField(editable=False, null=True)),
                (
                    "allow",
                    models.BooleanField(
                        default=True, verbose_name="everyone may read what no policy covers"
                    ),
                ),
                ("loaded_policies", models.JSONField(default=dict, editable=False)),
            ],
            options={
                "verbose_name": "default access",
                "verbose_name_plural": "default access",
            },
        ),
        migrations.CreateModel(
            name="Resource",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("iri", models.TextField(unique=True, verbose_name="IRI")),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.CharField(max_length=1000, unique=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("processed", "Processed"),
                            ("failed", "Failed"),
                            ("unsupported", "Unsupported"),
                        ],
                        default="processed",
                        max_length=20,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("warnings", models.JSONField(blank=True, default=list)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("processed_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "ordering": ["path"],
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("iri", models.TextField()),
                ("heading", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("folded", models.JSONField(default=list)),
                ("vector", models.BinaryField(null=True)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="knowledge.source",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["iri"], name="knowledge_p_iri_5f4e91_idx"),
                    models.Index(
                        condition=models.Q(("vector", None)), fields=["source"], name="unembedded"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("iri", models.TextField()),
                ("whole", models.BooleanField()),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="knowledge.source",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["key"], name="knowledge_l_key_07a756_idx")],
            },
        ),
        migrations.CreateModel(
            name="Statement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.TextField()),
                ("predicate", models.TextField()),
                ("target", models.TextField(blank=True)),
                ("value", models.TextField(blank=True)),
                ("datatype", models.TextField(blank=True)),
                ("language", models.TextField(blank=True)),
                ("owner", models.TextField(blank=True)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="statements",
                        to="knowledge.source",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["subject", "predicate"], name="knowledge_s_subject_03d2d4_idx"
                    ),
                    models.Index(fields=["predicate"], name="knowledge_s_predica_cd5a51_idx"),
                    models.Index(fields=["target"], name="knowledge_s_target_531a8a_idx"),
                ],
            },
        ),
    ]
