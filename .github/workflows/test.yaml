# The checks that need no cluster, on the oldest and the newest Python that the project supports.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - {python: "3.11", install: wheel}
          - {python: "3.13", install: git}
    steps:
      # pip clones the checkout, and git does that well only with its history.
      - uses: actions/checkout@v4
        with: {persist-credentials: false, fetch-depth: 0}
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: azure/setup-helm@v4
      - name: Install torch without the CUDA libraries, then the project
        run: |
          python3 -m venv .venv
          .venv/bin/pip install --constraint constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch
          make install
      - run: make lint
      - run: make test
      - run: .ci/check-install ${{ matrix.install }}
