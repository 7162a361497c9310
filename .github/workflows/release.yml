name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  package:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - name: The tag must be the package's version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - run: |
          rustup toolchain install 1.95 --profile minimal --target "$TARGET"
          rustup default 1.95
          cargo install --locked cargo-dist@0.34.0
          pipx install 'maturin>=1.12,<2'
      - run: .ci/package "$TARGET"
      - name: The wheel must start a project and build its main recipe
        run: |
          pipx install target/distrib/*.whl
          assemble init "$RUNNER_TEMP/project"
          assemble -C "$RUNNER_TEMP/project" azure/singlemongolbed
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/distrib/*

  draft:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with: { path: files, merge-multiple: true }
      - run: gh release create "$GITHUB_REF_NAME" files/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  pypi:
    needs: draft
    if: vars.PUBLISH_TO_PYPI == 'true'
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with: { path: files, merge-multiple: true }
      - run: mkdir dist && mv files/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
