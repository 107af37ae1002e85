# The build systems that tests/system/test_stages.py runs. It also tries Cargo and Go, if present.
TEST_PACKAGES += automake ccache cmake libtool meson ninja-build
