# Builds a binary for each platform, and attaches them to the release of a tag.
name: release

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
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --target "$TARGET"
      - run: cargo +stable build --release --locked --target "$TARGET"
      - name: Try the binary, and pack it
        run: |
          binary=clinch
          if [ "$RUNNER_OS" = Windows ]; then binary=clinch.exe; fi
          cp "target/$TARGET/release/$binary" .
          "./$binary" check scenarios
          tar czf "clinch-$TARGET.tar.gz" LICENSE "$binary"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: clinch-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes clinch-*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
