from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "copilot_ld"
    verbose_name = "Operations"
