# shellcheck shell=bash
# Completion for sonde in bash. The program itself answers, so this never falls behind it.

_sonde() {
    # Bash cuts words at = and :, so join the pieces that no space parts.
    local line=${COMP_LINE:0:COMP_POINT} words=() starts=() piece index
    for ((index = 0; index <= COMP_CWORD; index++)); do
        if ((index == 0)) || [[ $line == [[:space:]]* ]]; then
            words+=('') starts+=("$index")
        fi
        line=${line#"${line%%[![:space:]]*}"}
        piece=${line:0:${#COMP_WORDS[index]}}
        words[-1]+=$piece
        line=${line:${#piece}}
    done

    local current=${words[-1]#[\"\']} kind detail word
    {
        IFS=$'\t' read -r kind detail
        COMPREPLY=()
        while IFS=$'\t' read -r word _; do
            word=$detail$word
            COMPREPLY+=("${word:${#current}-${#2}}")
            if [[ $word == *[=:] ]]; then compopt -o nospace; fi
        done
    } < <("${words[0]/#\~\//$HOME/}" completions bash -- "${words[@]:1:${#words[@]}-2}" "$current" 2>/dev/null)

    case $kind in
    files) compopt -o default ;;
    directories) compopt -o dirnames ;;
    command)
        if declare -F _command_offset >/dev/null; then
            _command_offset "${starts[detail]}"
        elif ((detail == ${#words[@]} - 1)); then
            compopt -o filenames
            mapfile -t COMPREPLY < <(compgen -c -- "$2")
        else
            compopt -o default
        fi
        ;;
    esac
}

complete -F _sonde sonde
