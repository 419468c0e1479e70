# This workflow has been checked with actionlint, but has not been run on GitHub.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ubuntu:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # Without micromamba, the tests against Gitea and Compose are skipped.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The script installs Postgres, nats-server and bubblewrap by itself, with sudo.
      - run: scripts/setup
      # Ubuntu's AppArmor restricts unprivileged user namespaces, which bubblewrap needs.
      - name: Allow the sandbox, as a user would
        run: |
          # doctor also checks the repository that it is run in, so it runs outside of any.
          (cd "$RUNNER_TEMP" && "$GITHUB_WORKSPACE/.venv/bin/wakeful" doctor --install)
          bwrap --unshare-all --ro-bind / / --proc /proc true
      - name: Install what the tests of completion and of letter case need
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends fish exfat-fuse exfatprogs
      - run: .ci/run --all

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # The script installs Postgres and nats-server with Homebrew.
      - run: scripts/setup
      - run: scripts/install-test-sandbox
      - run: scripts/test

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build the image
        run: docker build --tag wakeful . && docker run --rm wakeful --version
      - name: Build the image with a toolchain and a coder
        run: |
          docker build --tag worker --build-arg PACKAGES=make \
            --build-arg CODERS=@anthropic-ai/claude-code .
          docker run --rm --entrypoint sh worker -c 'make --version && claude --version'
      # docs/deployment.md asks this of an Ubuntu host, for a sandbox inside a container.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run the Compose stack, land tasks, and look for its credentials
        run: scripts/test-image --docker

  servers:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: scripts/setup
      - name: Run the tests that use testcontainers, on the official Postgres and NATS images
        run: |
          # The tests would fall back on the machine's own servers if Docker did not answer.
          .venv/bin/python -c 'from tests.support import servers; assert servers.docker_is_available()'
          scripts/test --all tests/contract tests/dashboard tests/delivery
      - name: Try the commands of docs/bus.md
        run: |
          go install github.com/nats-io/natscli/nats@v0.4.0
          # The test would be skipped if either program were missing.
          nats --version
          jq --version
          scripts/test --all -n0 tests/system/test_nats_commands.py
