from .drawings import draw as draw
from .drawings import draw_values as draw_values
from .themes import THEMES as THEMES
from .themes import Theme as Theme
