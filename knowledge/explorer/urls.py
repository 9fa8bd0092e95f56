from django.urls import path

from knowledge.explorer import views

urlpatterns = [
    path("explorer/", views.browse, name="explorer"),
    path("explorer/entity/", views.entity, name="entity"),
    path("explorer/entity/facts/", views.entity_facts, name="entity-facts"),
]
