from django.urls import include, path

urlpatterns = [path("", include("conversations.pages.urls"))]
