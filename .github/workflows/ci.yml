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
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Without micromamba, the tests against Gitea and Compose are skipped.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Ubuntu's AppArmor restricts unprivileged user namespaces, which bubblewrap needs.
      - name: Allow the sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install fish, for the test of completion
        run: sudo apt-get update && sudo apt-get install -y --no-install-recommends fish
      # The script installs Postgres, nats-server and bubblewrap by itself, with sudo.
      - run: .ci/run --all
