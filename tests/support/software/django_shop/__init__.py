"""The Django project that holds django-oscar. It runs in .venv-programs, under the name `shop`."""
