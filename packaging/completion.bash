# Completion for buildstat in bash. `buildstat __complete [SUBCOMMAND]` gives the options.

# After --, the words are the build's own, and its own completion takes over.
_buildstat_build() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif ((COMP_CWORD == $1)); then
        mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
    fi
}

_buildstat() {
    local program=${COMP_WORDS[0]/#\~/$HOME} subcommand='' i
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    COMPREPLY=()
    # The first word may be an alias.
    type -P -- "$program" >/dev/null || program=buildstat
    ((COMP_CWORD > 1)) && subcommand=${COMP_WORDS[1]}
    # Bash splits --format=html into three words.
    [[ $word == = ]] && word=''
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}

    local type name letter choices options='' subcommands='' wants_value='' offers=''
    while IFS=: read -r type name letter _ choices _; do
        case $type in
        subcommand) subcommands+=" $name" ;;
        flag | file) options+=" --$name" ;;
        text | list | repeated)
            options+=" --$name"
            if [[ $before == "--$name" || ($letter && $before == "-$letter") ]]; then
                wants_value=yes offers=$choices
            fi
            ;;
        esac
    done < <("$program" __complete "$subcommand" 2>/dev/null)

    # Only buildstat itself has subcommands, and runs a build.
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ $subcommands && ${COMP_WORDS[i]} == -- ]]; then
            _buildstat_build $((i + 1))
            return
        fi
    done
    if [[ $wants_value ]]; then
        compopt +o default 2>/dev/null
    elif [[ $word == -* ]]; then
        offers=$options
    elif ((COMP_CWORD == 1)); then
        offers="$subcommands --"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}

complete -o default -F _buildstat buildstat
