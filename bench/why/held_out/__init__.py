"""Cases that the analysis was not tuned on. One that leads to a change in it moves to tuning/.

The roots are those that `make --trace`, `ninja -d explain` and `cargo -v` give. A generated file
that is rewritten with the same contents is a root too, and a build file that holds a changed flag
may be one.
"""

from why.held_out import cargo, make, ninja

CASES = make.CASES + ninja.CASES + cargo.CASES
