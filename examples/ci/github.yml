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
      - uses: actions/checkout@v6
        with:
          submodules: true

      # The newest recording of main is the baseline.
      - uses: actions/cache/restore@v5
        with:
          path: baseline.buildstat
          key: buildstat-${{ github.run_id }}
          restore-keys: buildstat-

      - id: build
        uses: ./tools/buildstat
        with:
          run: make -j"$(nproc)"
          budget: buildstat.yml
          baseline: baseline.buildstat

      - if: github.ref == 'refs/heads/main' && steps.build.outputs.recording != ''
        env:
          RECORDING: ${{ steps.build.outputs.recording }}
        run: cp "$RECORDING" baseline.buildstat

      - if: github.ref == 'refs/heads/main' && steps.build.outputs.recording != ''
        uses: actions/cache/save@v5
        with:
          path: baseline.buildstat
          key: buildstat-${{ github.run_id }}
