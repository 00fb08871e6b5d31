"""The public names. `sdrank/__init__.py` reads this file and imports each on first use."""

from .errors import InputError as InputError
from .errors import LimitError as LimitError
from .model import PRESETS as PRESETS
from .model import Absolute as Absolute
from .model import AsymmetricLinear as AsymmetricLinear
from .model import Calibration as Calibration
from .model import Custom as Custom
from .model import Exponential as Exponential
from .model import Huber as Huber
from .model import Model as Model
from .model import Penalty as Penalty
from .model import PiecewiseLinear as PiecewiseLinear
from .model import Quadratic as Quadratic
from .model import Rule as Rule
from .model import load_model as load_model
from .problem import Problem as Problem
from .ratings import Ratings as Ratings
from .reading import read_ratings as read_ratings
from .result import Result as Result
from .result import solve as solve
from .solvers import SOLVERS as SOLVERS
