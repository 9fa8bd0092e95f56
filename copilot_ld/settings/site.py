"""The web site: apps, middleware, templates and who may reach it."""

import django_stubs_ext

from . import environment as env

# Lets admin classes and querysets take type arguments at run time.
django_stubs_ext.monkeypatch()

HOME = env.HOME
DATA_DIR = env.DATA_DIR
EXAMPLES_DIR = env.shipped("examples")
PUBLIC_URL = env.text("COPILOT_LD_URL").rstrip("/")

SECRET_KEY_FILE = DATA_DIR / "secret-key"
SECRET_KEY = env.text("COPILOT_LD_SECRET_KEY") or (
    SECRET_KEY_FILE.read_text().strip() if SECRET_KEY_FILE.exists() else ""
)
DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]

INSTALLED_APPS = [
    "copilot_ld",
    "conversations",
    "agents_app",
    "tools_app",
    "knowledge",
    "tracing",
    "ninja",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [env.shipped("templates")],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
ROOT_URLCONF = "copilot_ld.urls"
ASGI_APPLICATION = "copilot_ld.asgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "login"

# Served straight from the apps, so there is no collectstatic step.
STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True
