#compdef sonde
# Completion for sonde in zsh. The program itself answers, so this never falls behind it.

_sonde() {
    local -a answer whole open
    answer=("${(@f)$(${${(Q)words[1]}/#\~\//$HOME/} completions zsh -- \
        "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
    local kind=${answer[1]%%$'\t'*} detail=${answer[1]#*$'\t'} line word summary
    if [[ $kind == command ]]; then
        shift $detail words
        ((CURRENT -= detail))
        _normal
        return
    fi

    compset -P "${(b)detail}"
    case $kind in
    files) _files ;;
    directories) _files -/ ;;
    words)
        for line in "${(@)answer[2,-1]}"; do
            word=${line%%$'\t'*} summary=${line#*$'\t'}
            line=${word//:/\\:}${summary:+:$summary}
            if [[ $word == *[=:] ]]; then open+=("$line"); else whole+=("$line"); fi
        done
        _describe -t words choice whole -- open -S ''
        ;;
    esac
}

if [[ $funcstack[1] == _sonde ]]; then _sonde "$@"; else compdef _sonde sonde; fi
