# The build systems and the locale that the report is tested on. Cargo and Go are tried if present.
TEST_PACKAGES += automake ccache cmake libtool locales meson ninja-build
