from .live import cancer_map as cancer_map
from .live import kaplan_meier as kaplan_meier
from .live import network as network
from .live import similarity as similarity
