"""The Django project that holds Spirit. It runs in .venv-programs, under the name `forum`."""
