from django.contrib.auth.views import LoginView
from django.urls import include, path

# The forum leaves logging in to its project.
urlpatterns = [path("accounts/login/", LoginView.as_view()), path("", include("machina.urls"))]
