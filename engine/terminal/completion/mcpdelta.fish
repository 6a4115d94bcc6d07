# mcpdelta completion for fish. Once:
#   mcpdelta completion fish > ~/.config/fish/completions/mcpdelta.fish
function __mcpdelta_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l lines (mcpdelta __complete "--prefix=$word" -- $words[2..-1] 2>/dev/null)
    switch "$lines[1]"
        case :file
            __fish_complete_path $word
        case :folder
            __fish_complete_directories $word
        case '*'
            string join \n -- $lines
    end
end
complete -c mcpdelta -f -a '(__mcpdelta_complete)'
