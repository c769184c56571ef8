"""With this folder on PYTHONPATH, every process that imports torch gets the pretend GPU."""

import importlib.util
import sys
from pathlib import Path


def install_card(_):
    import pretend_cuda

    pretend_cuda.install()


def show_driver(cards):
    cards._DRIVER_FILES.append(Path(__file__))


AFTER_IMPORTING = {"torch": install_card, "wcst.networks.cards": show_driver}


class Finder:
    """Lets the usual finders do the work, and adds a step to the loading of those modules."""

    is_asking_the_others = False

    def find_spec(self, name, path, target=None):
        if name not in AFTER_IMPORTING or self.is_asking_the_others:
            return None
        self.is_asking_the_others = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_asking_the_others = False
        load = spec.loader.exec_module

        def load_and_change(module):
            load(module)
            AFTER_IMPORTING[name](module)

        spec.loader.exec_module = load_and_change
        return spec


sys.meta_path.insert(0, Finder())
