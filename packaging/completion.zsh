#compdef buildstat
# `buildstat __complete [SUBCOMMAND]` gives the options.

local program=${${(Q)words[1]}/#\~/$HOME} subcommand
local type name letter placeholder choices help action spec
local -a specs subcommands
whence -p -- $program >/dev/null || program=buildstat
(( CURRENT > 2 )) && subcommand=$words[2]

$program __complete $subcommand 2>/dev/null |
while IFS=: read -r type name letter placeholder choices help; do
    case $type in
    (subcommand) subcommands+=("$name:$help"); continue ;;
    (operand) specs+=(':recording:_files'); continue ;;
    (operands) specs+=('*:recording:_files'); continue ;;
    (file) action=_files ;;
    (list) action="_sequence compadd - $choices" ;;
    (*) action=${${choices:+($choices)}:- } ;;
    esac
    spec=${help:+"[${help//:/\\:}]"}
    if [[ $type == flag ]]; then
        specs+=("${letter:+(-$letter)}--$name$spec")
    else
        spec+=":$placeholder:$action"
        specs+=("${letter:+(-$letter)}${${(M)type:#repeated}:+*}--$name=$spec")
    fi
    [[ -n $letter ]] && specs+=("(--$name)-$letter$spec")
done

# Only buildstat itself has subcommands, and runs a build.
local -i build=$words[(i)--]
if (( $#subcommands == 0 )); then
    shift words
    (( CURRENT-- ))
    _arguments -s $specs
elif (( build < CURRENT )); then
    shift $build words
    (( CURRENT -= build ))
    _normal
else
    _arguments -s $specs '1: :{ (( CURRENT == 2 )) && _describe subcommand subcommands }'
fi
