"""Storing and exporting traces."""

from . import environment as env

TRACE_DAYS = env.number("COPILOT_LD_TRACE_DAYS", 30, minimum=0)
TRACE_EXPORT_CONTENT = env.flag("COPILOT_LD_TRACE_EXPORT_CONTENT")
# The exporter reads these and the other OTEL_EXPORTER_OTLP_* variables itself.
OTLP_ENDPOINT = env.text("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or env.text(
    "OTEL_EXPORTER_OTLP_ENDPOINT"
)
