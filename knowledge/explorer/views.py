from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


@login_required
def browse(request: HttpRequest) -> HttpResponse:
    return render(request, "explorer/browse.html")


@login_required
def entity(request: HttpRequest) -> HttpResponse:
    return render(request, "explorer/entity.html")
