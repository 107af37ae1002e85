# The HTML report's page, whose scripts are linted with the packages of package.json.
PAGE := report/format/html/page

LIBRARIES += zlib
TEST_PACKAGES += chromium chromium-driver python3-selenium tidy

.PHONY: lint-page
lint: lint-page

node_modules/.package-lock.json: package-lock.json
	npm ci --silent --no-audit --no-fund --ignore-scripts

lint-page: node_modules/.package-lock.json
	node_modules/.bin/eslint $(PAGE) eslint.config.js
	node_modules/.bin/tsc --project $(PAGE)/jsconfig.json
