# The HTML report's page, whose scripts and styles are linted with the packages of package.json.
PAGE := report/format/html/page

LIBRARIES += zlib
TEST_PACKAGES += chromium chromium-driver python3-selenium tidy

.PHONY: lint-page test-browsers
lint: lint-page

node_modules/.package-lock.json: package-lock.json
	npm ci --silent --no-audit --no-fund --ignore-scripts

lint-page: node_modules/.package-lock.json
	node_modules/.bin/eslint $(PAGE) eslint.config.js
	node_modules/.bin/tsc --project $(PAGE)/jsconfig.json
	node_modules/.bin/stylelint '$(PAGE)/*.css'

# Needs firefox-esr, and geckodriver, which conda-forge has. `make test` uses only Chromium.
test-browsers: node_modules/.package-lock.json
	@BUILDSTAT_BROWSERS='chromium firefox' $(MAKE) --no-print-directory \
	    PYTEST_FLAGS='$(wildcard tests/system/test_html*.py) $(PYTEST_FLAGS)' test
