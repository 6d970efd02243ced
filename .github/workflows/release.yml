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
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --release --locked --features delta
      - run: target/release/lalian check sample-data/userhis
      - run: |
          cp target/release/lalian .
          tar czf "lalian-$GITHUB_REF_NAME-${{ matrix.target }}.tar.gz" lalian README.md README.zh-CN.md LICENSE docs sample-data
      - uses: actions/upload-artifact@v4
        with: { name: "${{ matrix.target }}", path: "lalian-*.tar.gz" }
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { merge-multiple: true }
      - run: sha256sum lalian-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes lalian-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
