"""The Django project that holds Mezzanine. It runs in .venv-programs, under the name `journal`."""
