#!/bin/bash
# The steps of action.yml. Only the build itself, or its budget, may fail the job.
set -u

source_folder=$(cd "$(dirname "$0")/.." && pwd)

warn() {
    echo "::warning title=buildstat::$1"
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

record() {
    local name=${INPUT_NAME//[^[:alnum:]._-]/-}
    local folder=$RUNNER_TEMP/buildstat-$name
    local recording=$folder/$name.buildstat
    local command=(bash -eo pipefail -c "$INPUT_RUN")
    unset INPUT_NAME INPUT_RUN
    if ! command -v buildstat >/dev/null || ! mkdir -p "$folder"; then
        warn "buildstat could not be set up, so the build runs without it."
        exec "${command[@]}"
    fi
    printf 'folder=%s\nrecording=%s\n' "$folder" "$recording" >>"$GITHUB_OUTPUT"
    exec buildstat -o "$recording" --label "repository=$GITHUB_REPOSITORY" \
        --label "job=$GITHUB_JOB" --label "ref=$GITHUB_REF_NAME" --label "commit=$GITHUB_SHA" \
        -- "${command[@]}"
}

# Adds what a subcommand says to the job's summary, and to its log.
summarise() {
    local status
    buildstat "$@" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
    status=${PIPESTATUS[0]}
    echo >>"$GITHUB_STEP_SUMMARY"
    return "$status"
}

publish() {
    local page=${INPUT_RECORDING%.buildstat} baseline=()
    if ! summarise report "$INPUT_RECORDING" || ! buildstat report "$INPUT_RECORDING" --format html -o "$page.html"; then
        warn "The report could not be written."
    fi
    if [ -e "$INPUT_BASELINE" ]; then
        if summarise compare "$INPUT_BASELINE" "$INPUT_RECORDING"; then
            baseline=(--baseline "$INPUT_BASELINE")
            buildstat compare "$INPUT_BASELINE" "$INPUT_RECORDING" --format html -o "$page-compared.html"
        else
            warn "The baseline could not be read, so it is left out."
        fi
    elif [ -n "$INPUT_BASELINE" ]; then
        echo "There is no baseline yet."
    fi
    [ -z "$INPUT_BUDGET" ] || summarise check "$INPUT_RECORDING" --budget "$INPUT_BUDGET" "${baseline[@]}"
}

case $1 in
install) install ;;
record) record ;;
publish) publish ;;
esac
