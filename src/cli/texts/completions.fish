# Completion for sonde in fish. The program itself answers, so this never falls behind it.

function __sonde_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    set -l answer ($program completions fish -- $words[2..] "$current" 2>/dev/null)
    set -l head (string split -m 1 \t -- $answer[1])
    set -l detail "$head[2]"
    set -l rest (string sub -s (math (string length -- $detail) + 1) -- "$current")
    set -l choices
    switch "$head[1]"
        case words
            set choices $answer[2..]
        case files
            set choices (__fish_complete_path "$rest")
        case directories
            set choices (__fish_complete_directories "$rest")
        case command
            set -l before (string escape -- $words[(math $detail + 1)..])
            complete -C (string join ' ' -- $before "$current")
    end
    string join \n -- $detail$choices
end

complete -c sonde -f -a '(__sonde_complete)'
