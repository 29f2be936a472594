# Completes muster in bash.

_muster() {
  local word words=() found
  # Bash makes three words of --on=slurm.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do [[ $word == = ]] || words+=("$word"); done
  word=${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=()
  if found=$("${1/#\~/$HOME}" complete ${words+"${words[@]}"} "${word#=}" 2>/dev/null); then
    while IFS=$'\t' read -r word _; do [[ -z $word ]] || COMPREPLY+=("$word"); done <<<"$found"
  else
    compopt -o default
  fi
}

complete -F _muster muster
