from django.urls import path

from tracing import views

urlpatterns = [
    path("traces/", views.trace_list, name="traces"),
    path("traces/<str:trace_id>/", views.trace_detail, name="trace"),
]
