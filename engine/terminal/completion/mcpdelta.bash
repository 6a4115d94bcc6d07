# mcpdelta completion for bash. In ~/.bashrc:
#   eval "$(mcpdelta completion bash)"
_mcpdelta() {
  local word=${COMP_WORDS[COMP_CWORD]} line path
  [ "$word" != "=" ] || word=
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      :file | :folder)
        compopt -o filenames 2>/dev/null
        while IFS= read -r path; do COMPREPLY+=("$path"); done < <(
          if [ "$line" = :file ]; then compgen -f -- "$word"; else compgen -d -- "$word"; fi
        ) ;;
      *) COMPREPLY+=("${line%%$'\t'*}") ;;
    esac
  done < <("$1" __complete "--prefix=$word" -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
}
complete -F _mcpdelta mcpdelta
