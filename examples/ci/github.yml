# Copy to .github/workflows/. It expects a checkout of buildstat in tools/buildstat, such as a
# submodule; `uses: OWNER/buildstat@REF` takes it from wherever you host it instead.
name: build
on:
  push:
    branches: [main]
  pull_request:

jobs:
  build:
    runs-on: ubuntu-latest
    container: gcc:16 # the action builds buildstat, unless it is already on PATH
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: true

      # Each run is judged against the latest runs of main, of which the action keeps 50.
      - uses: ./tools/buildstat
        with:
          run: make -j"$(nproc)"
          budget: buildstat.yml
          history: 50
