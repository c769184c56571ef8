"""The paper's architectures. Each is a module with a function `build(classes, image_size, **options)`."""
