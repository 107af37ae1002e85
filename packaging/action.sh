#!/bin/bash
# The steps of action.yml. Only the build itself, its budget or a wrong input may fail the job.
set -u
shopt -s nullglob

source_folder=$(cd "$(dirname "$0")/.." && pwd)
# Enough for a median that one bad run does not move, and still recent.
BASELINE_RUNS=5

warn() {
    echo "::warning title=buildstat::$1"
}

refuse() {
    echo "::error title=buildstat::$1"
    exit 2
}

output() {
    echo "$1=$2" >>"$GITHUB_OUTPUT"
}

safe_name() {
    echo "${INPUT_NAME//[^[:alnum:]._-]/-}"
}

install() {
    local build=$RUNNER_TEMP/buildstat-program
    command -v buildstat >/dev/null && return
    echo "::group::Build buildstat"
    if make -C "$source_folder" deps && make -C "$source_folder" -j"$(nproc)" BUILD="$build"; then
        echo "$build" >>"$GITHUB_PATH"
    fi
    echo "::endgroup::"
}

# Only a private copy gets the capabilities, so deleting that leaves the runner as it was.
set_up_helper() {
    local program folder
    program=$(realpath "$(command -v buildstat)") && folder=$(mktemp -dp "$RUNNER_TEMP") || return
    output helper "$folder"
    cp "$program" "${program%/*}/buildstat-bpf" "$folder" &&
        sudo -n setcap cap_bpf,cap_perfmon+ep "$folder/buildstat-bpf" || return
    # setcap also succeeds where it has no effect, as on a nosuid mount or in a container.
    "$folder/buildstat" --capture bpf -q -o "$folder/trial.buildstat" -- true
}

prepare() {
    local name job prefix
    [[ $INPUT_HISTORY =~ ^(0|[1-9][0-9]{0,5})$ ]] || refuse "history must be a number of runs, such as 50."
    [[ $INPUT_EBPF =~ ^(true|false)$ ]] || refuse "ebpf must be true or false."
    name=$(safe_name)
    # Two calls of one reusable workflow differ in nothing but the job's id.
    output artifact "buildstat-$GITHUB_JOB-$JOB_INDEX-$name-$JOB_ID"
    if [ "$INPUT_HISTORY" != 0 ]; then
        # The digest at its end keeps one history's prefix from matching another's keys.
        job=$(printf '%s\n' "$GITHUB_WORKFLOW" "$GITHUB_JOB" "$JOB_MATRIX" "$name" | sha256sum)
        prefix=buildstat-$name-${job:0:16}-
        # A cache is restored on top of what is there, such as an earlier use's.
        rm -rf "$RUNNER_TEMP/buildstat.history/$name"
        output history "$RUNNER_TEMP/buildstat.history/$name"
        output cache-prefix "$prefix"
        output cache-key "$prefix$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT-$JOB_ID"
    fi
    # Root needs no helper.
    if [ "$INPUT_EBPF" = true ] && [ "$(id -u)" != 0 ] && ! set_up_helper; then
        warn "The eBPF helper could not be set up, so the build is recorded without it."
    fi
}

# Sets `runs` to the history's recordings, the oldest first.
list_history() {
    runs=()
    [ -z "$INPUT_HISTORY_FOLDER" ] || runs=("$INPUT_HISTORY_FOLDER"/*.buildstat)
}

# Sets `options` to the user's, and to the run that a governed build learns from.
read_options() {
    local runs
    # xargs undoes quotes, and expands nothing.
    mapfile -d '' options < <(xargs -r printf '%s\0' <<<"$INPUT_OPTIONS")
    wait $! || refuse "options has a quote that is not closed."
    list_history
    if [[ " ${options[*]} " = *" --govern "* && " ${options[*]}" != *" --history"* ]] &&
        [ ${#runs[@]} -gt 0 ] && buildstat report "${runs[-1]}" &>/dev/null; then
        options+=(--history "${runs[-1]}")
    fi
}

record() {
    local name options program=buildstat
    name=$(safe_name)
    local folder=$RUNNER_TEMP/buildstat-$name
    local recording=$folder/$name.buildstat
    local command=(bash -eo pipefail -c "$INPUT_RUN")
    local labels=("repository=$GITHUB_REPOSITORY" "ci_job=$GITHUB_JOB" "ref=$GITHUB_REF_NAME"
        "commit=$GITHUB_SHA")
    # The names of GitHub's own runners say nothing of the machine.
    [ "${RUNNER_ENVIRONMENT-}" != github-hosted ] || labels+=(runner=github-hosted)
    [ ! -x "$INPUT_HELPER_FOLDER/buildstat-bpf" ] || program=$INPUT_HELPER_FOLDER/buildstat
    read_options
    unset INPUT_NAME INPUT_RUN INPUT_OPTIONS INPUT_HISTORY_FOLDER INPUT_HELPER_FOLDER
    if ! command -v buildstat >/dev/null || ! mkdir -p "$folder"; then
        warn "buildstat could not be set up, so the build runs without it."
        exec "${command[@]}"
    fi
    output folder "$folder"
    output recording "$recording"
    exec "$program" "${labels[@]/#/--label=}" "${options[@]}" -o "$recording" -- "${command[@]}"
}

# Adds what a subcommand says to the job's summary, and to its log.
summarise() {
    local status
    buildstat "$@" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
    status=${PIPESTATUS[0]}
    echo >>"$GITHUB_STEP_SUMMARY"
    return "$status"
}

# Prints the given baseline, or else a folder of the history's latest runs that are like this one.
find_baseline() {
    local runs folder=$INPUT_HISTORY_FOLDER.recent
    if [ -e "$INPUT_BASELINE" ]; then
        echo "$INPUT_BASELINE"
        return
    fi
    list_history
    [ ${#runs[@]} -gt 0 ] || return
    mapfile -t runs < <(buildstat trend "${runs[@]}" "$INPUT_RECORDING" --baselines "$BASELINE_RUNS")
    [ ${#runs[@]} -gt 0 ] && rm -rf "$folder" && mkdir "$folder" && ln "${runs[@]}" "$folder" &&
        echo "$folder"
}

check_budget() {
    local arguments=(check "$INPUT_RECORDING" --budget "$INPUT_BUDGET" "$@")
    summarise "${arguments[@]}" && return
    local status=$?
    # Limits on growth wait for their first baseline, if one is to come.
    if [ -n "$INPUT_BASELINE$INPUT_HISTORY_FOLDER" ] &&
        buildstat "${arguments[@]}" --format json 2>/dev/null | grep -q '^  "result": "skipped"'; then
        return 0
    fi
    return "$status"
}

publish() {
    local page=${INPUT_RECORDING%.buildstat} baseline against=()
    # A wrong option leaves no recording, and has failed the job already.
    [ -e "$INPUT_RECORDING" ] || [ "$BUILD_OUTCOME" = success ] || return 0
    if ! summarise report "$INPUT_RECORDING" || ! buildstat report "$INPUT_RECORDING" --format html -o "$page.html"; then
        warn "The report could not be written."
    fi
    if baseline=$(find_baseline); then
        if summarise compare "$baseline" "$INPUT_RECORDING"; then
            against=(--baseline "$baseline")
            buildstat compare "$baseline" "$INPUT_RECORDING" --format html -o "$page-compared.html"
        else
            warn "The baseline could not be read, so it is left out."
        fi
    elif [ -n "$INPUT_BASELINE$INPUT_HISTORY_FOLDER" ] && [ "$BUILD_OUTCOME" = success ]; then
        echo "There is no baseline yet for this build on this kind of runner."
    fi
    [ -z "$INPUT_BUDGET" ] || check_budget "${against[@]}"
}

# Some events have the default branch as their ref, and yet may build a stranger's code.
builds_default_branch() {
    [ "$GITHUB_REF" = "refs/heads/$DEFAULT_BRANCH" ] &&
        [[ $GITHUB_EVENT_NAME =~ ^(push|schedule|workflow_dispatch)$ ]]
}

# A run that broke its budget is kept too: once a change is merged, later ones are judged against it.
trend() {
    local runs
    [ -e "$INPUT_RECORDING" ] || return 0
    list_history
    if ! summarise trend "${runs[@]}" "$INPUT_RECORDING" ||
        ! buildstat trend "${runs[@]}" "$INPUT_RECORDING" -o "${INPUT_RECORDING%.buildstat}-trend.html"; then
        warn "The trend could not be written."
    fi
    [ "$BUILD_OUTCOME" = success ] && builds_default_branch || return 0
    if mkdir -p "$INPUT_HISTORY_FOLDER" &&
        cp "$INPUT_RECORDING" "$INPUT_HISTORY_FOLDER/$(date -u +%Y%m%dT%H%M%S.%N).buildstat"; then
        list_history
        [ ${#runs[@]} -le "$INPUT_HISTORY" ] || rm -f "${runs[@]:0:${#runs[@]}-INPUT_HISTORY}"
        output history "$INPUT_HISTORY_FOLDER"
    fi
}

case $1 in
install) install ;;
prepare) prepare ;;
record) record ;;
publish) publish ;;
trend) trend ;;
esac
