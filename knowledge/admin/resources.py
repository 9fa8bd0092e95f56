"""A read-only list of entities, as far as the staff member may see them."""

from dataclasses import dataclass
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import ImproperlyConfigured, PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path

from knowledge import graph
from knowledge.access import Access
from knowledge.explorer.kinds import title_of
from knowledge.models import Resource
from knowledge.results import Match
from knowledge.search import search

PER_PAGE = 100


@dataclass
class _Subjects:
    """The graph's entities, in the shape that Django's paginator takes."""

    access: Access

    def __len__(self) -> int:
        return graph.subjects(self.access, limit=0).total

    def __getitem__(self, part: slice) -> tuple[Match, ...]:
        return graph.subjects(self.access, offset=part.start, limit=part.stop - part.start).results


@admin.register(Resource)
class ResourceAdmin(admin.ModelAdmin[Resource]):
    """Names and types depend on the reader, so it lists the graph and not the table."""

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.changelist_view)
        return [path("", view, name="knowledge_resource_changelist")]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        access = Access.for_user(request.user)
        entities: Any = _Subjects(access)
        if text := request.GET.get("q", "").strip():
            try:
                entities = search(access, text, limit=PER_PAGE)
            except ImproperlyConfigured as error:
                messages.error(request, str(error))
        page = Paginator(entities, PER_PAGE).get_page(request.GET.get("page"))
        context = {
            **self.admin_site.each_context(request),
            "title": "Resources",
            "page": page,
            "rows": [(entity, title_of(access, entity)) for entity in page],
            "q": text,
        }
        return render(request, "admin/knowledge/resource/list.html", context)
