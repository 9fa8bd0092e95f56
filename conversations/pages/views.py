"""The chat page. Its script does the talking, over the websocket and the API."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


@login_required
def chat(request: HttpRequest) -> HttpResponse:
    return render(request, "chat/chat.html")
