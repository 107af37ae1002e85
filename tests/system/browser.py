"""A real browser, for the tests that can have one."""

import pytest
from hostile import need


def chromium():
    need("chromium", "chromedriver")
    pytest.importorskip("selenium")
    from bench.chromium import start

    # So tall that nothing needs scrolling to.
    return start(1300, 2400)
