# Build wheels with cibuildwheel, test each on its own platform, and merge the reports.
# Replace OWNER/tftool with where your copy of tftool lives.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: pypa/cibuildwheel@v4.4.0
        with:
          output-dir: dist
        env:
          CIBW_SKIP: "*-musllinux_* *-win32"  # these need runners of your own
      - uses: actions/upload-artifact@v7
        with: { name: "wheels-${{ matrix.os }}", path: dist }

  plan:
    needs: build
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with: { pattern: wheels-*, path: dist, merge-multiple: true }
      - uses: OWNER/tftool@main
        with: { command: "" }
      - id: plan
        run: |
          matrix=$(tftool gate dist --print-matrix)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  gate:
    needs: plan
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
        with: { fetch-depth: 0 }
      - uses: actions/download-artifact@v8
        with: { pattern: wheels-*, path: dist, merge-multiple: true }
      - uses: actions/setup-python@v7
        with: { python-version: "${{ matrix.python }}" }
      - uses: OWNER/tftool@main
        with: { target: dist, shard: "${{ matrix.shard }}", previous: auto }
      - uses: actions/upload-artifact@v7
        if: always()
        with: { name: "report-${{ strategy.job-index }}", path: tftool-report }

  verdict:
    needs: gate
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with: { pattern: wheels-*, path: dist, merge-multiple: true }
      - uses: actions/download-artifact@v8
        with: { pattern: report-*, path: reports }
      - uses: OWNER/tftool@main
        with: { command: report, target: reports, arguments: --verify dist }
