name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    # The layout that clang-format wants changes between its versions; this one is Debian 12's.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: scripts/lint

  test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        postgres: [15, 18]
    env:
      PG_CONFIG: /usr/lib/postgresql/${{ matrix.postgres }}/bin/pg_config
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install PostgreSQL from its own apt repository
        run: |
          sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          sudo apt-get install -y postgresql-${{ matrix.postgres }} postgresql-server-dev-${{ matrix.postgres }}
      - run: scripts/test
        env:
          COD3_ASSERTIONS: ${{ matrix.postgres == 18 && '1' || '' }}
      - run: test/release/package
      - run: test/release/upgrade
