# The public names. __init__.py reads this file and imports each on first use.
from .conformance import assert_update_conforms as assert_update_conforms
from .constants import assert_meets_constants as assert_meets_constants
from .obedience import assert_obeys_bound as assert_obeys_bound
from .outcomes import CheckFailed as CheckFailed
from .outcomes import Inconclusive as Inconclusive
from .outcomes import Passed as Passed
from .transitions import Transition as Transition
from .transitions import on_transitions as on_transitions
