from django.urls import include, path

urlpatterns = [
    path("", include("conversations.pages.urls")),
    path("", include("conversations.openai_api.urls")),
    path("", include("conversations.teams.urls")),
]
