"""The Django project that holds HyperKitty. It runs in Debian's Python, under the name `archive`."""
