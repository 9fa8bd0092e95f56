from django.urls import path

from conversations.teams import views

urlpatterns = [path("teams/messages", views.messages)]
