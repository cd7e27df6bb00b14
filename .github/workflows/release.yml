# A tag such as v0.1.0 builds the wheels and the crate, and attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - name: The tag is the version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: EmbarkStudios/cargo-deny-action@v2
      - name: Test and package with the oldest Rust that is supported
        run: |
          rustup default "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)"
          cargo test --locked
          cargo package --locked
      - uses: actions/upload-artifact@v4
        with:
          name: crate
          path: target/package/*.crate

  wheels:
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: auto
      - uses: actions/setup-python@v6
        with:
          python-version: "3.x"
      - name: The wheel runs
        run: |
          pip install --no-index --find-links dist bpmnq
          bpmnq check repository/banking/branch-account.bpmn -r builtin:soundness
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist

  release:
    needs: [checks, wheels]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft ./*.whl ./*.crate
        env:
          GH_TOKEN: ${{ github.token }}
