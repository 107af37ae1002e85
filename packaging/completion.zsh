#compdef buildstat

local formats='text json markdown'
local -a options
local -a subcommands=(
    'report:show a recording'
    'predict:what other cores, -j, memory or disk would gain'
    'compare:why one run or host is slower than another'
    'check:enforce a budget, or catch a regression'
    'list:show past recordings'
    'doctor:what this host can and cannot measure'
)

case $CURRENT:$words[2] in
(2:*|*:-*)
    local -i build=$words[(i)--]
    if (( build < CURRENT )); then
        shift $build words
        (( CURRENT -= build ))
        _normal
        return
    fi
    _arguments -s \
        '(-o --output)'{-o,--output=}'[the recording]:file:_files' \
        '(-q --quiet)'{-q,--quiet}'[print nothing]' \
        '--capture=[how processes are seen]:method:(auto bpf ptrace sample)' \
        '--config=[stage rules]:file:_files' \
        '*--label=[keep a label in the recording]:KEY=VALUE: ' \
        '--cpus=[rehearse on fewer cores]:cores: ' \
        '--memory=[rehearse with less memory]:size: ' \
        '(-)--version[show the version]' \
        '(-)'{-h,--help}'[show help]' \
        '1: :{ (( CURRENT == 2 )) && _describe subcommand subcommands }'
    return
    ;;
(*:report)
    formats+=' html csv trace openmetrics'
    local metrics='weighted wall start memory cpu system cpu_wait io_wait peak_rss read write'
    metrics+=' major_faults minor_faults voluntary_switches involuntary_switches'
    options=(
        '--stage=[only this stage and those inside it]:stage: '
        '--phase=[only these phases]:phase:_sequence compadd - configure generate compile link archive test install other'
        '--depth=[sum the stages by their first names]:count: '
        "--sort=[order by a metric]:metric:($metrics)"
        '--top=[show this many stages and invocations]:count: '
        '--all[show every stage and finding]'
        '--helpers[split invocations into cc1, as, ld and so on]'
        '--rows=[what a row of csv is]:rows:(invocations stages)'
        '--config=[stage rules]:file:_files'
        '*:recording:_files'
    )
    ;;
(*:predict)
    options=(
        '--cpus=[cores]:cores: '
        '--jobs=[the -j of the build]:count: '
        '--memory=[RAM]:size: '
        '--disk=[another disk]:disk:(hdd ssd nvme 2x)'
        '--cpu-speed=[the speed of a core]:factor: '
        '--host=[a host in YAML, or a recording made on it]:file:_files'
        ':recording:_files'
    )
    ;;
(*:compare)
    formats+=' html'
    options=('--config=[stage rules for every side]:file:_files' '*:recording or folder:_files')
    ;;
(*:check)
    options=(
        '--budget=[the config file that holds the budget]:file:_files'
        '--baseline=[what growth is counted from]:recording or folder:_files'
        ':recording:_files'
    )
    ;;
(*:list)
    options=('(-a --all)'{-a,--all}'[those of every directory]')
    ;;
(*:doctor)
    ;;
(*)
    return 1
    ;;
esac

shift words
(( CURRENT-- ))
_arguments -s $options \
    '(-f --format)'{-f,--format=}"[the format]:format:($formats)" \
    '(-o --output)'{-o,--output=}'[write to this file]:file:_files' \
    '(-)'{-h,--help}'[show help]'
