"""Training and benchmarking for crossing-env, and its command line.

>>> from crossing_training import evaluate
>>> evaluate("oracle", "easy", episodes=100).results[0].figures["win_rate"]
1.0
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
