name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      # The oldest supported Rust, which also keeps new lints from failing old code.
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - run: .ci/run
