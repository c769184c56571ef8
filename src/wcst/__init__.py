"""Which of several equally good cues will a network learn, and why?

The names in `__init__.pyi` and in `wcst.balance` are the public API (docs/library.md). Each is imported on
first use, so that `import wcst` does not load torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
