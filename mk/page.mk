# The HTML report's page: embedded by the assembler, and linted with Debian's ESLint and TypeScript.
PAGE := report/format/html/page

LIBRARIES += zlib
TEST_PACKAGES += chromium chromium-driver python3-selenium tidy
LINT_PACKAGES += eslint node-typescript

$(BUILD)/$(PAGE).o: $(wildcard $(PAGE)/*.html $(PAGE)/*.css $(PAGE)/*.js)

.PHONY: lint-page
lint: lint-page

# NODE_PATH lets a Node that is not Debian's find Debian's modules.
lint-page:
	NODE_PATH=/usr/share/nodejs eslint --format unix $(PAGE)
	tsc --project $(PAGE)/jsconfig.json
