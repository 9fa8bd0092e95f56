from dataclasses import replace
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from knowledge.filesync import FileBacked
from tools_app.base import Tool

# What OpenAI-compatible servers accept as a function's name.
NAME_LENGTH = 64
valid_name = RegexValidator(r"\A[A-Za-z0-9_-]+\Z", "Use only letters, digits, _ and -.")
valid_address = RegexValidator(
    r"\A(\[[0-9A-Fa-f:.]+\]|[\w.-]+):\d{1,5}\Z", "Write host:port, such as 127.0.0.1:50051."
)
valid_url = RegexValidator(
    r"\Ahttps?://[^\s/@]+(/\S*)?\Z",
    "Write a URL with no password in it, such as http://127.0.0.1:9000/mcp.",
)


class ToolFunction(FileBacked):
    """An RPC, an MCP server, or new wording for a tool that is defined elsewhere."""

    name = models.CharField(max_length=NAME_LENGTH, unique=True, validators=[valid_name])

    purpose = models.TextField(blank=True, help_text="What it does. Replaces its own description.")
    instructions = models.TextField(blank=True, help_text="How to call it.")
    applicability = models.TextField(blank=True, help_text="When to use it, and when not.")
    evaluation = models.TextField(blank=True, help_text="What a good result looks like.")
    parameters = models.JSONField(
        default=dict, blank=True, help_text='Descriptions by name: {"input": "The text to hash."}'
    )
    confirm = models.BooleanField(
        null=True, blank=True, help_text="Whether each call waits for the user's yes."
    )

    method = models.CharField(max_length=500, blank=True, editable=False)
    address = models.CharField(
        max_length=300, blank=True, validators=[valid_address], help_text="The gRPC server."
    )
    tls = models.BooleanField("TLS", default=False)
    ca_certificate = models.TextField(
        "CA certificate",
        blank=True,
        help_text="In PEM form, if no public authority vouches for it.",
    )
    mcp = models.CharField("MCP server", max_length=2000, blank=True, validators=[valid_url])
    timeout = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0.01), MaxValueValidator(3600)],
        help_text="Seconds that a call may take. Empty for the default.",
    )

    # Servers share no disk, so what protoc and an MCP server said is kept here.
    # A FileDescriptorSet in base64: the method's file and its imports.
    descriptors = models.TextField(blank=True, editable=False)
    # The name, description and parameters of each tool that this row gives; null until known.
    offers = models.JSONField(null=True, editable=False)

    defined_by_file = (
        *("purpose", "instructions", "applicability", "evaluation", "parameters", "confirm"),
        *("address", "tls", "ca_certificate", "mcp", "timeout"),
    )

    class Meta:
        ordering = ["name"]
        verbose_name = "tool"

    def __str__(self) -> str:
        return self.name

    def reword(self, tool: Tool) -> Tool:
        parts = {
            "": self.purpose or tool.description,
            "Instructions: ": self.instructions,
            "When to use: ": self.applicability,
            "A good result: ": self.evaluation,
        }
        return replace(
            tool,
            description="\n".join(label + text.strip() for label, text in parts.items() if text),
            parameters=self._described(tool.parameters),
            confirm=tool.confirm if self.confirm is None else self.confirm,
        )

    def _described(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = dict(schema.get("properties", {}))
        for name, description in self.parameters.items():
            if isinstance(properties.get(name), dict):
                properties[name] = {**properties[name], "description": description}
        return {**schema, "properties": properties}
