# Publishes the site. Under Settings → Pages, choose "GitHub Actions" as the source.
name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/groupscope
            ~/.cargo/registry
            target
          key: pages-${{ hashFiles('Cargo.lock') }}
      - run: rustup target add wasm32-unknown-unknown
      - name: Check the lessons against the simulator
        run: cargo run --locked --package groupscope -- lesson static/lessons/index.md
      - name: Build the site
        id: site
        run: |
          # The runner's conda brings wasm-opt.
          export PATH="$PATH:$CONDA/bin"
          directory="$(cargo xtask site)"
          echo "directory=$directory" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: ${{ steps.site.outputs.directory }}

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
