# Completion for buildstat in bash.

_buildstat_options() {
    local answer='--format --output --help'
    case $1 in
    report) echo "--stage --phase --depth --sort --top --all --helpers --rows --config $answer" ;;
    predict) echo "--cpus --jobs --memory --disk --cpu-speed --host $answer" ;;
    compare) echo "--config $answer" ;;
    check) echo "--budget --baseline $answer" ;;
    list) echo "--all $answer" ;;
    doctor) echo "$answer" ;;
    *) echo '--output --quiet --capture --config --label --cpus --memory --version --help' ;;
    esac
}

# The choices for an option's value. Fails where the next word is a file, or no value at all.
_buildstat_values() {
    case $1:$2 in
    report:-f | report:--format) echo 'text json markdown html csv trace openmetrics' ;;
    compare:-f | compare:--format) echo 'text json markdown html' ;;
    *:-f | *:--format) echo 'text json markdown' ;;
    *:--capture) echo 'auto bpf ptrace sample' ;;
    *:--phase) echo 'configure generate compile link archive test install other' ;;
    *:--rows) echo 'invocations stages' ;;
    *:--disk) echo 'hdd ssd nvme 2x' ;;
    *:--sort)
        echo 'weighted wall start memory cpu system cpu_wait io_wait peak_rss read write'
        echo 'major_faults minor_faults voluntary_switches involuntary_switches'
        ;;
    *:--cpus | *:--jobs | *:--memory | *:--cpu-speed | *:--label | *:--stage | *:--depth | *:--top) ;;
    *) return 1 ;;
    esac
}

# After --, the words are the build's own, and its own completion takes over.
_buildstat_build() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif ((COMP_CWORD == $1)); then
        mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
    fi
}

_buildstat() {
    local subcommands='report predict compare check list doctor' subcommand='' choices i
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    COMPREPLY=()
    if ((COMP_CWORD > 1)) && [[ " $subcommands " == *" ${COMP_WORDS[1]} "* ]]; then
        subcommand=${COMP_WORDS[1]}
    fi
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ -z $subcommand && ${COMP_WORDS[i]} == -- ]]; then
            _buildstat_build $((i + 1))
            return
        fi
    done
    # Bash splits --format=html into three words.
    [[ $word == = ]] && word=''
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}

    if choices=$(_buildstat_values "$subcommand" "$before"); then
        compopt +o default 2>/dev/null
    elif [[ $word == -* ]]; then
        choices=$(_buildstat_options "$subcommand")
    elif ((COMP_CWORD == 1)); then
        choices="$subcommands --"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _buildstat buildstat
