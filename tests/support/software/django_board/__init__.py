"""The Django project that holds django-machina. It runs in .venv-programs, under the name `board`."""
