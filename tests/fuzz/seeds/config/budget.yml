stages:
  - name: docs
    command: 'sphinx-build|doxygen'
  - {name: vendored, directory: 'third_party/*'}
budget:
  wall: 1h30m
  peak_memory: 6 GB
  stages: {lib: {wall: "1:30:00"}}
  invocation: {wall: 60s, peak_rss: 1.5GiB}
  regression: {cpu: 10%, invocation: {cpu: 50%}}
