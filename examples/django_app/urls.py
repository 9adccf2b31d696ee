from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path
from stock import views

urlpatterns = [
    path("", views.items, name="items"),
    path("login/", LoginView.as_view(template_name="stock/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("webmcp/", include("pywebmcp.django.urls")),
]
