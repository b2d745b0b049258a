"""The Django project that holds django-wiki. It runs in .venv-programs, under the name `handbook`."""
