# Jobs for .gitlab-ci.yml. The first one's image must hold buildstat: the static binary is enough.
build:
  variables:
    HISTORY_RUNS: "50"
    HISTORY_POLICY: pull
  rules:
    # Only the default branch adds to the history.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        HISTORY_POLICY: pull-push
    - when: on_success
  script:
    - mkdir -p buildstat .buildstat-history
    - run=buildstat/build.buildstat
    # A failed build is reported too, and fails the job at the end. The label `runner` makes all
    # runners with the same hardware one host.
    - status=0
    - buildstat -o $run --label "commit=$CI_COMMIT_SHA" --label runner=gitlab -- make -j"$(nproc)" || status=$?
    - built=$status
    - buildstat report $run -o buildstat/build.html
    - buildstat report $run -o buildstat/build.md
    - buildstat report $run --format openmetrics -o buildstat/metrics.txt
    - |
      set -- $(find .buildstat-history -name '*.buildstat' | sort) $run
      buildstat trend "$@"
      buildstat trend "$@" -o buildstat/trend.html
      baselines=$(buildstat trend "$@" --baselines 5)
    # Without a baseline, a budget that has only limits on growth is skipped, and fails nothing.
    - |
      if [ -n "$baselines" ]; then
        recent=$(mktemp -d)
        cp $baselines "$recent"
        buildstat compare "$recent" $run
        buildstat check $run --baseline "$recent" || status=$?
      elif ! buildstat check $run --format json | grep -q '^  "result": "skipped"'; then
        buildstat check $run || status=$?
      fi
    # A run that broke its budget is kept too: later changes are judged against what was merged.
    - |
      if [ "$built" = 0 ]; then
        cp $run ".buildstat-history/$(date -u +%Y%m%dT%H%M%S)-$CI_JOB_ID.buildstat"
        find .buildstat-history -name '*.buildstat' | sort -r | tail -n +$((HISTORY_RUNS + 1)) | xargs rm -f
      fi
    - exit "$status"
  cache:
    key: buildstat-history-$CI_JOB_NAME_SLUG
    paths: [.buildstat-history/]
    policy: $HISTORY_POLICY
    when: always
    unprotect: true # so that other branches can read the default branch's
  artifacts:
    when: always
    paths: [buildstat/]
    reports:
      metrics: buildstat/metrics.txt

# A merge request links to a page only if that is all of a job's artifacts.
buildstat-page:
  needs: [build]
  rules:
    - when: always
  variables:
    GIT_STRATEGY: none
  script:
    - test -e buildstat/build.html
  allow_failure: true
  artifacts:
    expose_as: buildstat
    paths: [buildstat/build.html]
