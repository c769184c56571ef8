"""The one loader: a model by its name, for studies (`build.py`) and for audits. Both rest on `sources.py`."""
