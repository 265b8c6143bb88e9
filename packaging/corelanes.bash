# Bash completion for corelanes. Commands, options, formats and knobs come from its --help.

# _corelanes_listed HELP HEADING prints the lines of a section of the help.
_corelanes_listed() {
    sed -n "/^$2/,/^\$/s/^  //p" <<<"$1"
}

_corelanes() {
    local word=$2 option=$3 help commands words prefix=
    local command=view
    commands=$("$1" --help | awk '/^  corelanes / { print $2 }')
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        command=${COMP_WORDS[1]}
    fi
    help=$("$1" "$command" --help)
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $option != -* && $word == *,* ]] && option=--schedule # bash splits cores=4,qu at the =

    case $option in
    --format) words=$(_corelanes_listed "$("$1" export --help)" Formats | cut -d' ' -f1) ;;
    --view) words="lanes threads compare code stats intervals findings trace locks memory forecast notes" ;;
    --table) words="functions lines variables threads cores sharing curve map" ;;
    --legend) words="full keys none" ;;
    --color-by) words="thread function module misses" ;;
    --sort) words="cpu node running migrations process instructions cpu-time switches cores wait" ;;
    --color) words="auto always never" ;;
    --theme) words="dark light" ;;
    --schedule | -s)
        words="recorded synthetic replay= $(_corelanes_listed "$help" Knobs | sed 's/=.*/=/')"
        prefix=${word%"${word##*,}"}
        ;;
    *)
        if [[ $word == -* ]]; then
            words=$(_corelanes_listed "$help" Options | sed -E 's/^(-., )?([^ ]+).*/\2/')
        elif ((COMP_CWORD == 1)); then
            words="$commands"
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$words" -- "${word#"$prefix"}")
    if [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *= ]]; then
        compopt -o nospace
    fi
}

complete -o default -F _corelanes corelanes
