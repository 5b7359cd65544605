"""Learn style and motifs from symbolic music.

The public names are in ``__init__.pyi``, where editors and mypy find their types. Each is imported
on first use, so that importing the package costs next to nothing.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
