# Build once, test in three shards, and merge. Set TFTOOL_SOURCE to a git URL of tftool.
default:
  image: python:3.12
  before_script:
    - apt-get update -qq && apt-get install -y -qq bats
    - pip install --quiet "git+$TFTOOL_SOURCE"

variables:
  GIT_DEPTH: "0"

build:
  stage: build
  script: tftool build -o dist
  artifacts:
    paths: [dist]

gate:
  stage: test
  parallel: 3
  script: tftool gate dist --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --report-dir "reports/$CI_NODE_INDEX"
  retry:
    max: 1
    exit_codes: 3
  artifacts:
    when: always
    paths: [reports]

verdict:
  stage: deploy
  when: always
  script: tftool report reports --verify dist --report-dir verdict
  artifacts:
    when: always
    paths: [verdict]
    reports:
      junit: verdict/junit.xml
