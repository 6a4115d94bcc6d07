#compdef mcpdelta
# mcpdelta completion for zsh. In ~/.zshrc, after compinit:
#   source <(mcpdelta completion zsh)
_mcpdelta() {
  local -a lines
  lines=(${(f)"$($words[1] __complete "--prefix=$PREFIX" -- "${(@Q)words[2,CURRENT-1]}" 2>/dev/null)"})
  case $lines[1] in
    :file) _files ;;
    :folder) _files -/ ;;
    *)
      lines=(${lines//:/\\:})
      lines=(${lines/$'\t'/:})
      _describe mcpdelta lines ;;
  esac
}
if [[ $funcstack[1] == _mcpdelta ]]; then _mcpdelta "$@"; else compdef _mcpdelta mcpdelta; fi
