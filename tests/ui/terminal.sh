#!/usr/bin/env bash
# The program in a real terminal: start, mouse, resize, suspend, and the terminal restored on every exit.
set -eu
program=$1
folder=$(mktemp -d)
tmux() { command tmux -u -S "$folder/socket" -f /dev/null "$@"; }
trap 'tmux kill-server 2>/dev/null; rm -rf "$folder"' EXIT
export LANG=C.UTF-8 LC_ALL=C.UTF-8 XDG_CACHE_HOME=$folder XDG_STATE_HOME=$folder HISTFILE=/dev/null
unset NO_COLOR

eventually() {
    for _ in $(seq 600); do
        if "$@"; then return; fi
        sleep 0.05
    done
    echo "never true: $*"
    tmux capture-pane -p
    exit 1
}
shows() { tmux capture-pane -p | grep -q -- "$1"; }
lacks() { ! shows "$1"; }
modes_are() { [ "$(tmux display -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag}')" = "$1" ]; }
is_gone() { ! kill -0 "$(cat "$folder/pid")" 2>/dev/null; }
run() { tmux send-keys "$1" Enter; }
restored() {
    eventually modes_are "0 1 0"
    eventually is_gone
    run "status=\$?; [ \"\$(stty -g)\" = \"\$modes\" ] && echo restored-after-$1-\$status"
    eventually shows "restored-after-$1-$2"
}
start() {
    run "clear; ${1:-} sh -c 'echo \$\$ > $folder/pid; exec $program demo:pipeline'"
    eventually shows "cpu7"
    eventually modes_are "1 0 1"
}

tmux new-session -d -x 100 -y 30 "bash --norc --noediting"
# shellcheck disable=SC2016
run 'modes=$(stty -g); ulimit -c 0'

start
tmux send-keys -l $'\033[<0;30;9M\033[<32;40;9M\033[<0;50;9m'
eventually shows " selected "
tmux send-keys 0 Escape
eventually lacks " selected "
tmux send-keys -H 1b 5b 4d 20 71 29 1b 5b 4d 40 41 29 1b 5b 4d 23 41 29 # old reports; column 81 is a q
eventually shows " selected "
tmux resize-window -x 150 -y 40
eventually shows "7 Trace"
tmux send-keys C-z
eventually shows "Stopped"
eventually modes_are "0 1 0"
run fg
eventually shows "cpu7"
eventually modes_are "1 0 1"
tmux send-keys q
restored quit 0

start
tmux send-keys b
tmux set-buffer $'pasted\nq and more'
tmux paste-buffer -p
tmux send-keys Enter B
eventually shows "pasted q and more"
tmux send-keys C-c
restored interrupt 130

start "LC_ALL=C NO_COLOR=1"
if tmux capture-pane -p -e | LC_ALL=C grep -qP '[\x80-\xff]|\[(3|4)[0-8]'; then
    echo "colours or characters beyond ASCII"
    exit 1
fi
kill -TERM "$(cat "$folder/pid")"
restored terminate 143

start
kill -ABRT "$(cat "$folder/pid")"
restored abort 134
echo "the terminal was restored after each exit"
