# buildstat reads ./buildstat.yml if there is one. Every part is optional; see docs/config.md.

# Stages are found without any help. Rules rename or regroup them, and the first that matches wins.
stages:
  - name: generator
    command: 'write[-_]network' # a regular expression, searched for in the command line
  - name: support
    directory: 'numbers' # a pattern for a path, from where the build starts

# `buildstat check` exits 1 if any of these is broken.
budget:
  wall: 2m
  peak_memory: 1G
  stages:
    networks: {cpu: 1m}
  invocation: {wall: 1m, peak_rss: 512M} # for each compile, link or other program

  # Growth over the recording that `--baseline` names. Without one, these are skipped.
  regression:
    cpu: 10%
    invocation: {cpu: 50%}
