name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Every check, with the integration tests pointed at the cluster of docker-compose.yml.
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: docker compose up --wait
      - run: .ci/run
        env:
          ORCFAN_TEST_HDFS: hdfs://localhost:8020/test
          HADOOP_CONF_DIR: ${{ github.workspace }}/docker/conf
      - if: failure()
        run: docker compose logs --tail 200

  images:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: docker run --rm "$(docker build --quiet .)" --version
      - run: docker compose run --rm orcfan orcfan doctor hdfs:///test
      - run: docker compose run --rm secure-orcfan orcfan doctor hdfs:///test
