from django.contrib import admin
from django.contrib.staticfiles.views import serve
from django.shortcuts import render
from django.urls import include, path
from django.views.decorators.cache import cache_page
from django.views.generic import TemplateView


def page(request):
    return render(request, "page.html")


urlpatterns = [
    path("webmcp/", include("pywebmcp.django.urls")),
    path("admin/", admin.site.urls),
    path("static/<path:path>", serve, {"insecure": True}),
    path("", page),
    path("cached/", cache_page(60)(page)),
    path("cached-later/", cache_page(60)(TemplateView.as_view(template_name="page.html"))),
]
