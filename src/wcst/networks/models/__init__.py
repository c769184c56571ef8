"""Architectures. Each is a module here with a function `build(classes, image_size, **options)`."""
