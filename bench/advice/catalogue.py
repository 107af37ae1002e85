"""The sets of builds. build.py says what each field means."""

from advice.held_out import HELD_OUT
from advice.tuning.cures import CURES
from advice.tuning.faulty import FAULTY
from advice.tuning.healthy import HEALTHY
from advice.tuning.real import REAL
from advice.tuning.stretched import STRETCHED

SETS = {"tuning": STRETCHED + HEALTHY + FAULTY + CURES + REAL, "held-out": HELD_OUT}
