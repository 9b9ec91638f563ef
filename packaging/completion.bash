# shellcheck shell=bash
# Bash completion for cit and its commands. It asks the program, so it always agrees with --help.

# The words that an option takes from a fixed list, which the program names as it refuses another.
_cit_choices() {
    "$@" --usage 2>&1 | sed -n "s/.* takes one of \(.*\), not '?'\$/\1/p" | tr -d ,
}

_cit() {
    local cur prev words cword split
    _init_completion -s || return
    local program=("${words[0]/#\~/$HOME}") offers
    if [[ ${program[0]##*/} == cit ]]; then
        if ((cword == 1)) || [[ ${words[1]} == help ]]; then
            offers=$("${program[0]}" --help 2>/dev/null | sed -n '/^Example/q; s/^  \([a-z]*\) .*/\1/p')
            [[ $cur != -* ]] || offers='--help --version'
            mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$cur")
            return
        fi
        program+=("${words[1]}")
    fi

    local usage value
    usage=$("${program[@]}" --usage 2>/dev/null) || return
    [[ $prev == --* && $usage =~ \["$prev"=([^]]*)\] ]] && value=${BASH_REMATCH[1]}
    case ${value-} in
    DIR) _filedir -d ;;
    FILE* | PATH | CSV | PHOTO | TRUTH) _filedir ;;
    ?*) mapfile -t COMPREPLY < <(compgen -W "$(_cit_choices "${program[@]}" "$prev=?")" -- "$cur") ;;
    *)
        if $split; then
            return
        elif [[ $cur == -* ]]; then
            mapfile -t COMPREPLY < <(compgen -W "$(grep -oE -- '--[a-z0-9-]+' <<<"$usage")" -- "$cur")
        elif [[ $usage =~ [[:space:]]\[([a-z]+(\|[a-z]+)+)\] ]]; then
            mapfile -t COMPREPLY < <(compgen -W "${BASH_REMATCH[1]//|/ }" -- "$cur")
        else
            _filedir
        fi
        ;;
    esac
}

# packaging/rules.mk adds the line that names the commands.
