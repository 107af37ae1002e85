# A job for .gitlab-ci.yml. Its image must hold buildstat: the static binary is enough.
build:
  script:
    - mkdir -p buildstat
    # A failed build is reported too, and fails the job at the end.
    - status=0
    - buildstat -o buildstat/build.buildstat --label "commit=$CI_COMMIT_SHA" -- make -j"$(nproc)" || status=$?
    - buildstat report buildstat/build.buildstat --format html -o buildstat/build.html
    - buildstat report buildstat/build.buildstat --format markdown -o buildstat/build.md
    - buildstat report buildstat/build.buildstat --format openmetrics -o buildstat/metrics.txt
    - |
      set --
      if [ -e baseline.buildstat ]; then
        set -- --baseline baseline.buildstat
        buildstat compare baseline.buildstat buildstat/build.buildstat
      fi
      buildstat check buildstat/build.buildstat --budget buildstat.yml "$@" || status=$?
    # The newest good recording of the default branch is the baseline.
    - |
      if [ "$status" = 0 ] && [ "$CI_COMMIT_REF_NAME" = "$CI_DEFAULT_BRANCH" ]; then
        cp buildstat/build.buildstat baseline.buildstat
      fi
    - exit "$status"
  cache:
    key: buildstat-baseline
    unprotect: true # so that other branches can read the default branch's
    paths: [baseline.buildstat]
  artifacts:
    when: always
    expose_as: buildstat
    paths: [buildstat/]
    reports:
      metrics: buildstat/metrics.txt
