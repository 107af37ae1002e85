# The programs that the tests load each export into. They also use duckdb and actionlint, which
# Debian lacks, if those are on PATH.
TEST_PACKAGES += cmark-gfm golang-src python3-prometheus-client python3-yaml

# These start services once installed, so `make test-deps` leaves them out and their tests skip.
LINT_PACKAGES += prometheus prometheus-pushgateway
