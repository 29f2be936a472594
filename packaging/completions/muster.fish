# Completes muster in fish.

function __muster_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set --erase words[1]
    $program complete $words "$current" 2>/dev/null
end

complete --command muster --no-files --arguments '(__muster_complete)'
complete --command muster --force-files --condition 'not __muster_complete >/dev/null'
